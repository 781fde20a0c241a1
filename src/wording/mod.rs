//! Turns what `readiness` decided into sentences. Nothing here changes an outcome.

mod arrival;
mod ending;
mod failure;
mod fault;
mod runs;
mod status;

pub use ending::report;
pub use status::status_line;
