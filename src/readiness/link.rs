//! What the gates of one provider share: a cloud, its rate limits and one caller lookup.

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::pace::Pace;
use super::{Caller, Cloud, Fault};

pub struct Link {
    pub(super) cloud: Box<dyn Cloud>,
    iam: Pace,
    live: Pace,
    /// The last lookup, and when it ended.
    caller: Mutex<Option<(Instant, Result<Caller, Fault>)>>,
}

impl Link {
    pub fn new(cloud: Box<dyn Cloud>) -> Self {
        // IAM is reported to allow 10 to 20 calls a second per account, and STS 600 per region.
        Self {
            cloud,
            iam: Pace::new(16.0, 4),
            live: Pace::new(200.0, 20),
            caller: Mutex::default(),
        }
    }

    /// A success is kept. A failure is shared only with the gates that were waiting on it.
    pub(super) async fn caller(&self) -> Result<Caller, Fault> {
        let asked = Instant::now();
        let mut last = self.caller.lock().await;
        if let Some((ended, result)) = &*last
            && (result.is_ok() || *ended > asked)
        {
            return result.clone();
        }
        let look_up = || self.live(self.cloud.identify(&self.cloud.home().region, None));
        let result = match look_up().await {
            // The cloud has dropped the expired credentials, and loads them afresh.
            Err(fault) if fault.is_expiry() => look_up().await,
            result => result,
        };
        *last = Some((Instant::now(), result.clone()));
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
