//! Runs the product: under real engines, in seeded virtual time, and against the oracle. The tests
//! share it with the `cargo xtask` commands that need the product's code. Not shipped.

pub mod bench;
pub mod codegen;
pub mod demo;
pub mod engine;
pub mod faults;
pub mod fuzz;
pub mod live;
pub mod seeded;
