//! The project's own commands, and the rig that they share with the tests. Not shipped.

pub mod bench;
pub mod codegen;
pub mod demo;
pub mod dist;
pub mod faults;
pub mod fuzz;
pub mod install;
pub mod live;
pub mod names;
pub mod rig;
pub mod sdk;
pub mod seeded;
pub mod test;
pub mod tools;
pub mod workspace;
