//! What the provider gives a gate that does not say.

use std::time::Duration;

use crate::readiness::{ArrivalCheck, Mode, Spec};

/// Each is `None` while it is not known.
#[derive(Clone, Copy, Default)]
pub struct Defaults {
    pub settle: Option<Duration>,
    pub timeout: Option<Duration>,
    pub mode: Option<Mode>,
    pub arrival_check: Option<ArrivalCheck>,
}

impl Defaults {
    pub const BUILT_IN: Self = Self {
        settle: Some(Spec::DEFAULT_SETTLE),
        timeout: Some(Spec::DEFAULT_TIMEOUT),
        mode: Some(Mode::Auto),
        arrival_check: Some(ArrivalCheck::Auto),
    };
}
