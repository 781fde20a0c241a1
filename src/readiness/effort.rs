//! How hard a gate tries. `iamready check` differs from a wait only in these figures.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// Whether the gate asks again about what is missing or refused.
    pub(crate) asks_again: bool,
    /// Successes in a row that confirm a region.
    pub(super) streak: u32,
    /// It takes more where an attempt asks only one host about what matters. A plain trial asks two
    /// about the role, but a probing one asks one about the policy. So does a lookup in KMS, which
    /// needs the long streak once a refusal has shown that the role is still on its way.
    pub(super) long_streak: u32,
    /// On a slow day one host may be far behind the rest, and each refusal gives the streak another
    /// chance to miss it. A host that is 8 s behind at 40 s leaves room for six such chances. This
    /// is the least n for which 6 × (7/8)ⁿ, with eight hosts, is under 0.05%.
    pub(super) slow_day_streak: u32,
    /// How long a call is retried, by its error.
    pub(super) retries: Retries,
    /// When the gate goes on without an IAM that it does not need, by the error.
    pub(super) fallback: Fallback,
    /// How long errors may hold the gate for an advisory check, once KMS has shown that it is there.
    pub(super) advisory: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Retries {
    /// The permission may be new.
    pub denied: Limit,
    /// A policy for a path allows reading a role under it only once the role exists.
    pub denied_under_path: Limit,
    /// The key, the session or the caller's own role may be new.
    pub new_caller: Limit,
    pub busy: Limit,
    /// No answer, from an endpoint that has never given one.
    pub never_reached: Limit,
    /// No answer, from an endpoint that has answered before.
    pub outage: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fallback {
    pub denied: Limit,
    pub bad_key: Limit,
    pub never_reached: Limit,
}

/// It is reached once errors have lasted this long and this many tries have failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Limit {
    pub time: Duration,
    pub tries: u32,
}

const fn limit(seconds: u64, tries: u32) -> Limit {
    Limit { time: Duration::from_secs(seconds), tries }
}

/// Time alone would count the pauses in which a streak asks nothing.
const A_WHILE: Limit = limit(20, 3);
const UNTIL_TIMEOUT: Limit = limit(0, u32::MAX);

impl Effort {
    /// Waits until the role is ready.
    pub const WAIT: Self = Self {
        asks_again: true,
        streak: 24,
        long_streak: 40,
        slow_day_streak: 71,
        retries: Retries {
            denied: A_WHILE,
            denied_under_path: UNTIL_TIMEOUT,
            new_caller: A_WHILE,
            busy: UNTIL_TIMEOUT,
            never_reached: A_WHILE,
            outage: UNTIL_TIMEOUT,
        },
        fallback: Fallback {
            denied: limit(9, 1),
            bad_key: limit(18, 1),
            never_reached: limit(18, 1),
        },
        advisory: A_WHILE,
    };

    /// Looks once and reports, as `iamready check` does.
    pub const LOOK: Self = Self {
        asks_again: false,
        streak: 1,
        long_streak: 1,
        slow_day_streak: 1,
        retries: Retries {
            denied: limit(0, 1),
            denied_under_path: limit(0, 1),
            new_caller: limit(0, 3),
            busy: limit(10, 3),
            never_reached: limit(0, 3),
            outage: limit(0, 3),
        },
        fallback: Fallback {
            denied: limit(0, 1),
            bad_key: limit(0, 3),
            never_reached: limit(10, 3),
        },
        advisory: limit(5, 1),
    };
}
