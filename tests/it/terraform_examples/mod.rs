//! The Terraform examples, the witness module and the guides' claims, with the official AWS
//! provider against the simulator.

mod ci_script;
mod ecs;
pub mod example;
mod live;
mod live_samples;
mod mocked;
mod module_roles;
mod policy_loss;
mod recreated_role;
mod services;
mod time_sleep;
mod whole_resources;
mod witness_inputs;
