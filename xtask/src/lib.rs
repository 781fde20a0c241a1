//! The project's own commands, and the rig that they share with the tests. Not shipped.

pub mod codegen;
pub mod dist;
pub mod install;
pub mod live;
pub mod names;
pub mod rig;
pub mod sdk;
pub mod test;
pub mod tools;
pub mod workspace;
