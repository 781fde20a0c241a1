//! One region's KMS, as the gates of a provider share it: its rate limit, and whether it can be
//! believed about roles.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout_at};

use super::pace::{Pace, Rank};
use super::probe::Lookup;
use super::quota::Quota;
use super::shared::Shared;
use super::{Caller, Cloud, Distrust, Fault, Meaning, Network};

/// How long one question is tried. Time spent waiting for a turn does not count.
const SILENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub struct Kms {
    region: String,
    pace: Pace,
    controls: Shared<(), Unanswered>,
    /// Once set, KMS is asked nothing more, so that a denial is not repeated.
    distrust: OnceLock<Distrust>,
}

/// Why KMS said nothing of a principal.
#[derive(Clone, Debug)]
pub enum Unanswered {
    Distrusted(Distrust),
    /// No usable answer came, and a later question may get one.
    Failed(Fault),
}

impl Kms {
    pub fn new(region: &str) -> Self {
        Self {
            region: region.to_owned(),
            pace: Pace::new(Quota::ARRIVAL),
            controls: Shared::default(),
            distrust: OnceLock::new(),
        }
    }

    /// Whether KMS refuses a made-up role and accepts the caller. The two calls are made once,
    /// and one after the other, so that a caller without the permission draws a single denial.
    pub async fn control(&self, cloud: &dyn Cloud, caller: &Caller) -> Result<(), Unanswered> {
        let controls = async {
            let name = format!("iamready-control-{:016x}", fastrand::u64(..));
            if self.look_up(cloud, &caller.session_of(&name, "iamready")).await? == Lookup::Known {
                return Err(self.distrust(Distrust::AcceptsMadeUpRole));
            }
            match self.look_up(cloud, &caller.arn).await? {
                Lookup::Known => Ok(()),
                Lookup::Unknown => Err(self.distrust(Distrust::RefusesCaller)),
            }
        };
        self.controls.get(controls).await
    }

    /// Asks until KMS answers, or has given no usable answer for [`SILENCE`].
    pub async fn look_up(&self, cloud: &dyn Cloud, principal: &str) -> Result<Lookup, Unanswered> {
        let (mut left, mut pause) = (SILENCE, FIRST_PAUSE);
        loop {
            self.check_trust()?;
            self.pace.turn(Rank::default()).await;
            self.check_trust()?;
            let deadline = Instant::now() + left;
            let fault = match self.send(cloud, principal, deadline).await {
                Ok(lookup) => return Ok(lookup),
                Err(fault) => fault,
            };
            match (fault.meaning(), &fault) {
                (Meaning::Busy | Meaning::Unreachable | Meaning::BadKey, _) => {}
                (Meaning::Denied, _) => return Err(self.distrust(Distrust::Denied(fault))),
                (_, Fault::Refused { .. }) => return Err(self.distrust(Distrust::Strange(fault))),
                _ => return Err(Unanswered::Failed(fault)),
            }
            sleep_until(deadline.min(Instant::now() + pause)).await;
            (left, pause) = (deadline - Instant::now(), pause * 2);
            if left.is_zero() {
                return Err(Unanswered::Failed(fault));
            }
        }
    }

    async fn send(
        &self,
        cloud: &dyn Cloud,
        principal: &str,
        deadline: Instant,
    ) -> Result<Lookup, Fault> {
        let (request, url) = (Lookup::request(principal), cloud.endpoint("kms", &self.region));
        let Ok(answer) = timeout_at(deadline, cloud.send(&self.region, None, &request)).await
        else {
            let detail = format!("nothing usable came within {} s", SILENCE.as_secs());
            return Err(Fault::Network { kind: Network::Timeout, url, detail });
        };
        let answer = answer?;
        self.pace.record(answer.is_throttling());
        Lookup::read(principal, &answer, &url)
    }

    fn check_trust(&self) -> Result<(), Unanswered> {
        self.distrust.get().cloned().map(Unanswered::Distrusted).map_or(Ok(()), Err)
    }

    fn distrust(&self, why: Distrust) -> Unanswered {
        Unanswered::Distrusted(self.distrust.get_or_init(|| why).clone())
    }
}
