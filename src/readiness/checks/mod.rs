//! Judges a snapshot against the spec. Each check says what it found as data, which
//! `wording::checks` turns into sentences.

pub mod admission;
pub mod consumer;
#[cfg(test)]
mod fixture;
mod judgement;
pub mod permissions;
pub mod policies;
pub mod profile;
pub mod providers;
pub mod role;
pub mod suspicions;
pub mod trust;
pub mod unjudged;
mod verdict;

pub use admission::{Admission, NoTrial, can_never_assume};
pub use judgement::{Check, Finding, Judgement, judge};
pub use verdict::{Difference, Excerpt, Verdict};
