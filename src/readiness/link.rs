//! What the gates of one provider share: a cloud, its rate limits, one caller lookup, and what is
//! known of each region's KMS.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::kms::Kms;
use super::pace::Pace;
use super::probe::{Answer, Request};
use super::shared::Shared;
use super::{Caller, Cloud, Fault, Session};

/// Calls a second to STS and the probed services. STS is reported to allow 600 per region.
pub const LIVE_RATE: f64 = 200.0;

pub struct Link {
    pub(super) cloud: Box<dyn Cloud>,
    iam: Pace,
    live: Pace,
    caller: Shared<Caller, Fault>,
    /// By region.
    kms: Mutex<BTreeMap<String, Arc<Kms>>>,
}

impl Link {
    pub fn new(cloud: Box<dyn Cloud>) -> Self {
        Self {
            cloud,
            // IAM is reported to allow 10 to 20 calls a second per account.
            iam: Pace::new(16.0, 4),
            live: Pace::new(LIVE_RATE, 20),
            caller: Shared::default(),
            kms: Mutex::default(),
        }
    }

    pub(super) async fn caller(&self) -> Result<Caller, Fault> {
        let look_up = || self.live(self.cloud.identify(&self.cloud.home().region, None));
        let twice_if_expired = async {
            match look_up().await {
                // The cloud has dropped the expired credentials, and loads them afresh.
                Err(fault) if fault.is_expiry() => look_up().await,
                result => result,
            }
        };
        self.caller.get(twice_if_expired).await
    }

    pub(super) fn kms(&self, region: &str) -> Arc<Kms> {
        let mut regions = self.kms.lock().unwrap_or_else(PoisonError::into_inner);
        regions.entry(region.to_owned()).or_insert_with(|| Arc::new(Kms::new(region))).clone()
    }

    /// A probe's throttling comes as an answer, not as a fault.
    pub(super) async fn probe(
        &self,
        region: &str,
        session: &Session,
        request: &Request,
    ) -> Result<Answer, Fault> {
        self.live.turn().await;
        let result = self.cloud.send(region, Some(session), request).await;
        self.live.record(result.as_ref().is_ok_and(Answer::is_throttling));
        result
    }

    pub(super) async fn iam<T>(
        &self,
        call: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        paced(&self.iam, call).await
    }

    pub(super) async fn live<T>(
        &self,
        call: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        paced(&self.live, call).await
    }
}

async fn paced<T>(pace: &Pace, call: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    pace.turn().await;
    let result = call.await;
    pace.record(result.as_ref().is_err_and(Fault::is_throttling));
    result
}
