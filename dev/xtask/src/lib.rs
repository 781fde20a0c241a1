//! The project's commands that do not need the product's code: tools, checks and packaging. They
//! build in a moment, as the AWS SDK is not among their dependencies. Not shipped.

pub mod dist;
pub mod install;
pub mod names;
pub mod needs;
pub mod process;
pub mod progress;
pub mod rename;
pub mod sdk;
pub mod test;
pub mod tools;
pub mod workspace;
