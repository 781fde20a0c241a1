//! What the gates of one provider share: a cloud, its rate limits, one caller lookup, the managed
//! policies that were read, and what is known of each region's KMS.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::kms::Kms;
use super::managed::Managed;
use super::rate_limiter::{Rank, RateLimiter};
use super::shared::Shared;
use crate::readiness::quota::Quota;
use crate::readiness::{CallError, Caller, Cloud};

pub struct Client {
    pub(super) cloud: Box<dyn Cloud>,
    pub(super) iam: RateLimiter,
    pub(super) sts: RateLimiter,
    /// By service and region.
    probes: Each<(&'static str, String), RateLimiter>,
    /// By region.
    kms: Each<String, Kms>,
    /// By ARN.
    managed: Each<String, Managed>,
    caller: Shared<Caller, CallError>,
    gates: AtomicU64,
}

type Each<K, V> = Mutex<BTreeMap<K, Arc<V>>>;

impl Client {
    pub fn new(cloud: Box<dyn Cloud>) -> Self {
        Self {
            cloud,
            iam: RateLimiter::new(Quota::IAM),
            sts: RateLimiter::new(Quota::STS),
            probes: Each::default(),
            kms: Each::default(),
            managed: Each::default(),
            caller: Shared::default(),
            gates: AtomicU64::default(),
        }
    }

    /// How many gates have begun to wait before this one.
    pub(super) fn join(&self) -> u64 {
        self.gates.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) async fn caller(&self) -> Result<Caller, CallError> {
        let look_up = async || {
            self.sts.turn(Rank::default()).await;
            let result = self.cloud.identify(&self.cloud.config().region, None).await;
            self.sts.record(result.as_ref().is_err_and(CallError::is_throttling));
            result
        };
        let twice_if_expired = async {
            match look_up().await {
                // The cloud has dropped the expired credentials, and loads them afresh.
                Err(error) if error.is_expiry() => look_up().await,
                result => result,
            }
        };
        self.caller.get(twice_if_expired).await
    }

    pub(super) fn probes(&self, service: &'static str, region: &str) -> Arc<RateLimiter> {
        one(&self.probes, (service, region.to_owned()), || {
            RateLimiter::new(Quota::of_probes(service))
        })
    }

    pub(super) fn kms(&self, region: &str) -> Arc<Kms> {
        one(&self.kms, region.to_owned(), || Kms::new(region))
    }

    pub(super) fn managed(&self, arn: &str) -> Arc<Managed> {
        one(&self.managed, arn.to_owned(), Managed::default)
    }
}

fn one<K: Ord, V>(each: &Each<K, V>, key: K, make: impl FnOnce() -> V) -> Arc<V> {
    let mut each = each.lock().unwrap_or_else(PoisonError::into_inner);
    each.entry(key).or_insert_with(|| Arc::new(make())).clone()
}
