//! What the gates of one provider share: a cloud, its rate limiters, and the answers that hold for
//! all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::cache::Cache;
use super::rate_limiter::RateLimiter;
use crate::readiness::probe::Lookup;
use crate::readiness::quota::Quota;
use crate::readiness::snapshot::Read;
use crate::readiness::{CallError, Caller, Cloud, PolicyVersion};

pub struct Client {
    pub(super) cloud: Box<dyn Cloud>,
    pub(super) iam: RateLimiter,
    pub(super) sts: RateLimiter,
    pub(super) caller: Cache<Caller>,
    /// By service and region.
    probes: Each<(&'static str, String), RateLimiter>,
    /// By region.
    kms: Each<String, Kms>,
    /// By ARN.
    managed: Each<String, ManagedPolicy>,
    /// The client ids of the OpenID Connect providers that no gate names, by ARN.
    presumed: Each<String, Cache<Read<BTreeSet<String>>>>,
    /// Whether IAM has denied a read of one. It is held during each read, so that one denial is all.
    pub(super) presumed_denied: tokio::sync::Mutex<bool>,
    gates: AtomicU64,
}

/// One region's KMS.
pub struct Kms {
    pub limiter: RateLimiter,
    /// Its answers to the two controls.
    pub made_up_role: Cache<Lookup>,
    pub caller: Cache<Lookup>,
    /// Its latest denial and when that came, unless it has answered since.
    denial: Mutex<Option<(Instant, CallError)>>,
}

#[derive(Default)]
pub struct ManagedPolicy {
    pub default_version: Cache<PolicyVersion>,
    /// The text of the version that was last asked for.
    pub text: Cache<(PolicyVersion, String)>,
}

type Each<K, V> = Mutex<BTreeMap<K, Arc<V>>>;

impl Client {
    pub fn new(cloud: Box<dyn Cloud>) -> Self {
        Self {
            cloud,
            iam: RateLimiter::new("iam", Quota::IAM),
            sts: RateLimiter::new("sts", Quota::STS),
            caller: Cache::default(),
            probes: Each::default(),
            kms: Each::default(),
            managed: Each::default(),
            presumed: Each::default(),
            presumed_denied: Default::default(),
            gates: AtomicU64::default(),
        }
    }

    /// How many gates have begun to wait before this one.
    pub(super) fn join(&self) -> u64 {
        self.gates.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn probes(&self, service: &'static str, region: &str) -> Arc<RateLimiter> {
        let limiter = || RateLimiter::new(service, Quota::of_probes(service));
        one(&self.probes, (service, region.to_owned()), limiter)
    }

    pub(super) fn kms(&self, region: &str) -> Arc<Kms> {
        one(&self.kms, region.to_owned(), || Kms {
            limiter: RateLimiter::new("kms", Quota::ARRIVAL),
            made_up_role: Cache::default(),
            caller: Cache::default(),
            denial: Mutex::default(),
        })
    }

    pub(super) fn presumed(&self, arn: &str) -> Arc<Cache<Read<BTreeSet<String>>>> {
        one(&self.presumed, arn.to_owned(), Cache::default)
    }

    pub(super) fn managed(&self, arn: &str) -> Arc<ManagedPolicy> {
        one(&self.managed, arn.to_owned(), ManagedPolicy::default)
    }
}

impl Kms {
    pub fn denial_within(&self, age: Duration) -> Option<CallError> {
        let denial = self.denial.lock().unwrap_or_else(PoisonError::into_inner).clone();
        denial.filter(|(came, _)| came.elapsed() < age).map(|(_, error)| error)
    }

    pub fn set_denial(&self, denial: Option<CallError>) {
        *self.denial.lock().unwrap_or_else(PoisonError::into_inner) =
            denial.map(|error| (Instant::now(), error));
    }
}

fn one<K: Ord, V>(each: &Each<K, V>, key: K, make: impl FnOnce() -> V) -> Arc<V> {
    let mut each = each.lock().unwrap_or_else(PoisonError::into_inner);
    each.entry(key).or_insert_with(|| Arc::new(make())).clone()
}
