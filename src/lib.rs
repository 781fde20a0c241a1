pub mod policy;
pub mod readiness;
