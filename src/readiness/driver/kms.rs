//! One region's KMS, as the gates of a provider share it: its rate limit, and whether it can be
//! believed about roles.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::rate_limiter::RateLimiter;
use super::shared::Shared;
use crate::policy::Principal;
use crate::readiness::probe::Lookup;
use crate::readiness::quota::Quota;
use crate::readiness::{CallError, Caller, Cloud, Distrust, ErrorKind, Network};

/// How long one question is tried. Time spent waiting for a turn does not count.
const SILENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A call with no answer by then may be lost or only slow, so a second one runs beside it.
const SECOND_CALL_AFTER: Duration = Duration::from_secs(2);
/// A caller's own role may be new, and lag like any other. It is asked about for this long.
pub const NEW_CALLER: Duration = Duration::from_secs(20);
const NEW_CALLER_PAUSE: Duration = Duration::from_secs(2);

pub struct Kms {
    region: String,
    limiter: RateLimiter,
    refuses_made_up_role: Shared<(), Unanswered>,
    accepts_caller: Shared<(), Unanswered>,
    caller_refused_since: OnceLock<Instant>,
    /// Once set, KMS is asked nothing more, so that a denial is not repeated.
    distrust: OnceLock<Distrust>,
}

/// The gate that is asking.
pub trait Gate {
    fn cloud(&self) -> &dyn Cloud;
    async fn kms_turn(&self, limiter: &RateLimiter);
}

/// Why KMS said nothing of a principal.
#[derive(Clone, Debug)]
pub enum Unanswered {
    Distrusted(Distrust),
    /// No usable answer came, and a later question may get one.
    Failed(CallError),
}

impl Kms {
    pub fn new(region: &str) -> Self {
        Self {
            region: region.to_owned(),
            limiter: RateLimiter::new(Quota::ARRIVAL),
            refuses_made_up_role: Shared::default(),
            accepts_caller: Shared::default(),
            caller_refused_since: OnceLock::new(),
            distrust: OnceLock::new(),
        }
    }

    /// Whether KMS refuses a made-up role and accepts the caller. The two calls are made once,
    /// and one after the other, so that a caller without the permission draws a single denial.
    /// This gate can give a caller that may be new as much as `patience`.
    pub async fn control(
        &self,
        gate: &impl Gate,
        caller: &Caller,
        patience: Duration,
    ) -> Result<(), Unanswered> {
        let last_try = Instant::now() + patience;
        self.refuses_made_up_role.get(self.refuse_made_up_role(gate, caller)).await?;
        loop {
            let result = self.accepts_caller.get(self.accept_caller(gate, caller)).await;
            let is_refused = matches!(result, Err(Unanswered::Distrusted(_)));
            if !is_refused || self.distrust.get().is_some() || Instant::now() >= last_try {
                return result;
            }
            sleep_until(last_try.min(Instant::now() + NEW_CALLER_PAUSE)).await;
        }
    }

    async fn refuse_made_up_role(
        &self,
        gate: &impl Gate,
        caller: &Caller,
    ) -> Result<(), Unanswered> {
        let name = format!("iamready-control-{:016x}", fastrand::u64(..));
        match self.look_up(gate, &caller.session_of(&name, "iamready")).await? {
            Lookup::Known => Err(self.distrust(Distrust::AcceptsMadeUpRole)),
            Lookup::Unknown => Ok(()),
        }
    }

    async fn accept_caller(&self, gate: &impl Gate, caller: &Caller) -> Result<(), Unanswered> {
        if self.look_up(gate, &caller.arn).await? == Lookup::Known {
            return Ok(());
        }
        let is_session = matches!(Principal::parse(&caller.arn), Some(Principal::Session { .. }));
        let refused_for = self.caller_refused_since.get_or_init(Instant::now).elapsed();
        Err(match is_session && refused_for < NEW_CALLER {
            true => Unanswered::Distrusted(Distrust::RefusesCaller),
            false => self.distrust(Distrust::RefusesCaller),
        })
    }

    /// Asks until KMS answers, or has given no usable answer for [`SILENCE`].
    pub async fn look_up(&self, gate: &impl Gate, principal: &str) -> Result<Lookup, Unanswered> {
        let (mut left, mut pause) = (SILENCE, FIRST_PAUSE);
        loop {
            self.check_trust()?;
            gate.kms_turn(&self.limiter).await;
            self.check_trust()?;
            let deadline = Instant::now() + left;
            let second_call = async {
                sleep(SECOND_CALL_AFTER).await;
                gate.kms_turn(&self.limiter).await;
                self.send(gate, principal, deadline).await
            };
            let result = tokio::select! {
                biased;
                result = self.send(gate, principal, deadline) => result,
                result = second_call => result,
            };
            let error = match result {
                Ok(lookup) => return Ok(lookup),
                Err(error) => error,
            };
            match (error.kind(), &error) {
                (ErrorKind::Busy | ErrorKind::Unreachable | ErrorKind::BadKey, _) => {}
                (ErrorKind::Denied, _) => return Err(self.distrust(Distrust::Denied(error))),
                (_, CallError::Refused { .. }) => {
                    return Err(self.distrust(Distrust::Strange(error)));
                }
                _ => return Err(Unanswered::Failed(error)),
            }
            sleep_until(deadline.min(Instant::now() + pause)).await;
            (left, pause) = (deadline - Instant::now(), pause * 2);
            if left.is_zero() {
                return Err(Unanswered::Failed(error));
            }
        }
    }

    async fn send(
        &self,
        gate: &impl Gate,
        principal: &str,
        deadline: Instant,
    ) -> Result<Lookup, CallError> {
        let cloud = gate.cloud();
        let (request, url) = (Lookup::request(principal), cloud.endpoint("kms", &self.region));
        let Ok(answer) = timeout_at(deadline, cloud.send(&self.region, None, &request)).await
        else {
            let detail = format!("nothing usable came within {} s", SILENCE.as_secs());
            return Err(CallError::Network { kind: Network::Timeout, url, detail });
        };
        let answer = answer?;
        self.limiter.record(answer.is_throttling());
        Lookup::read(principal, &answer, &url)
    }

    fn check_trust(&self) -> Result<(), Unanswered> {
        self.distrust.get().cloned().map(Unanswered::Distrusted).map_or(Ok(()), Err)
    }

    fn distrust(&self, why: Distrust) -> Unanswered {
        Unanswered::Distrusted(self.distrust.get_or_init(|| why).clone())
    }
}
