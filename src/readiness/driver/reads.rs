//! How one round makes its calls to IAM. `round` says which calls those are.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::calls::Calls;
use crate::policy::{Arn, Document};
use crate::readiness::attempt::GET_CALLER_IDENTITY;
use crate::readiness::snapshot::{GET_ROLE, Read, Snapshot};
use crate::readiness::{CallError, Caller, Cloud, ErrorKind, FailedCall, Page, PolicyVersion};

/// A gate that is not met reads a version again once it is this old. A version never changes, but a
/// host that is behind may have answered for an earlier policy of the same ARN.
const DOUBT_AFTER: Duration = Duration::from_secs(30);
/// A read that can only bring a warning is given up after this long.
const PRESUMED_TIMEOUT: Duration = Duration::from_secs(2);
/// The gates that trust one identity provider share its client ids for this long.
const PRESUMED_AGE: Duration = Duration::from_secs(5);
/// Far above what IAM's quotas allow, and low enough to end a list that never does.
const MAX_PAGES: usize = 128;
const MAX_ITEMS: usize = 5000;

pub struct Reads<'a> {
    calls: &'a Calls<'a>,
    /// Whatever any gate has asked since then is fresh enough for this round.
    began: Instant,
    /// The round before this one showed something missing or wrong.
    is_unmet: bool,
    has_answered: AtomicBool,
    has_retried: AtomicBool,
}

impl<'a> Reads<'a> {
    pub fn new(calls: &'a Calls<'a>, is_unmet: bool) -> Self {
        let (has_answered, has_retried) = Default::default();
        Self { calls, began: Instant::now(), is_unmet, has_answered, has_retried }
    }

    pub fn cloud(&self) -> &'a dyn Cloud {
        &*self.calls.client.cloud
    }

    /// The caller, who was looked up before any round.
    pub async fn caller(&self) -> Result<Caller, FailedCall> {
        self.calls.caller().await.map_err(|error| FailedCall::once(GET_CALLER_IDENTITY, error))
    }

    /// Makes one call, when its turn has come.
    pub async fn call<T, F>(
        &self,
        action: &'static str,
        call: impl Fn() -> F,
    ) -> Result<T, FailedCall>
    where
        F: Future<Output = Result<T, CallError>>,
    {
        self.retry(action, || self.calls.send(&self.calls.client.iam, call())).await
    }

    /// Whether `snapshot` is a view of one role. Retries can stretch a round for long enough
    /// that the role is edited or made anew, so such a round ends as it began.
    pub async fn is_consistent(&self, name: &str, snapshot: &Snapshot) -> Result<bool, FailedCall> {
        if !self.has_retried.load(Relaxed) {
            return Ok(true);
        }
        match self.call(GET_ROLE, || self.cloud().role(name)).await {
            Ok(role) => Ok(role.id == snapshot.id
                && role.boundary == snapshot.boundary
                && Document::parse_stored(&role.trust_policy) == snapshot.trust),
            Err(failed) if failed.error.kind() == ErrorKind::Missing => Ok(false),
            Err(failed) => Err(failed),
        }
    }

    /// Every item of a list that comes in pages.
    pub async fn pages<T, F>(
        &self,
        action: &'static str,
        page: impl Fn(Option<String>) -> F,
    ) -> Result<Vec<T>, FailedCall>
    where
        F: Future<Output = Result<Page<T>, CallError>>,
    {
        let (mut items, mut marker) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let next = self.call(action, || page(marker.clone())).await?;
            items.extend(next.items);
            marker = next.marker;
            if items.len() > MAX_ITEMS {
                break;
            }
            if marker.is_none() {
                return Ok(items);
            }
        }
        Err(self.malformed(action, "its pages never end"))
    }

    /// The text in force of an inline policy of `role`, by its name, or of a managed one, by its ARN.
    pub async fn document(&self, role: &str, policy: &str) -> Result<String, FailedCall> {
        let cloud = self.cloud();
        if Arn::parse(policy).is_none() {
            return self.call("iam:GetRolePolicy", || cloud.inline_document(role, policy)).await;
        }
        let (managed, iam) = (self.calls.client.managed(policy), &self.calls.client.iam);
        let version = || {
            let is_fresh = |asked, _: &_| asked >= self.began;
            let call = cloud.default_version(policy);
            self.calls.send_cached(iam, &managed.default_version, is_fresh, call)
        };
        let version = self.retry("iam:GetPolicy", version).await?;
        let is_fresh = |asked: Instant, (of, _): &(PolicyVersion, String)| {
            *of == version && !(self.is_unmet && asked + DOUBT_AFTER < self.began)
        };
        let text = || {
            self.calls.send_cached(iam, &managed.text, is_fresh, async {
                Ok((version.clone(), cloud.version_document(policy, &version.version_id).await?))
            })
        };
        Ok(self.retry("iam:GetPolicyVersion", text).await?.1)
    }

    /// The client ids of an OpenID Connect provider that the gate does not name. This can only bring
    /// a warning, so it never fails, is not retried, and is not made again once denied or timed out.
    pub async fn presumed_provider(&self, arn: &str) -> Read<BTreeSet<String>> {
        let client = self.calls.client;
        if client.presumed_denied.try_lock().is_ok_and(|is_denied| *is_denied) {
            return Read::Unreadable;
        }
        let read = async {
            let mut is_denied = client.presumed_denied.lock().await;
            if *is_denied {
                return Ok(Read::Unreadable);
            }
            let ids = self.cloud().client_ids(arn).await;
            *is_denied = ids.as_ref().is_err_and(|error| error.kind() == ErrorKind::Denied);
            match ids {
                Err(error) if error.kind() == ErrorKind::Missing => Ok(Read::Missing),
                ids => Ok(Read::Seen(ids?.into_iter().collect())),
            }
        };
        let in_time =
            async { timeout(PRESUMED_TIMEOUT, read).await.unwrap_or(Ok(Read::Unreadable)) };
        let is_fresh = |asked: Instant, read: &Read<_>| match read {
            Read::Seen(_) => asked + PRESUMED_AGE >= self.began,
            Read::Missing => asked >= self.began,
            Read::Unreadable => true,
        };
        let cache = client.presumed(arn);
        let read = self.calls.send_cached(&client.iam, &cache, is_fresh, in_time).await;
        read.unwrap_or(Read::Unreadable)
    }

    /// For an answer that cannot be right.
    pub fn malformed(&self, action: &'static str, detail: &str) -> FailedCall {
        let url = self.cloud().endpoint("iam", &self.cloud().config().region);
        FailedCall::once(action, CallError::malformed(url, detail))
    }

    /// The round's first call is left to the tracker, which decides when to give IAM up.
    async fn retry<T, F>(&self, action: &'static str, call: impl Fn() -> F) -> Result<T, FailedCall>
    where
        F: Future<Output = Result<T, CallError>>,
    {
        if !self.has_answered.swap(true, Relaxed) {
            let result = call().await.inspect(|_| self.calls.set_reading(true));
            return result.map_err(|error| FailedCall::once(action, error));
        }
        let noted = || async {
            let result = call().await;
            self.has_retried.fetch_or(result.as_ref().is_err_and(CallError::is_transient), Relaxed);
            result
        };
        self.calls.retry(action, noted).await
    }
}

/// For a read that the gate can do without.
pub fn optional<T>(result: Result<T, FailedCall>) -> Result<Read<T>, FailedCall> {
    match result {
        Err(failed) if failed.error.kind() == ErrorKind::Missing => Ok(Read::Missing),
        Err(failed) if failed.error.kind() == ErrorKind::Denied => Ok(Read::Unreadable),
        result => result.map(Read::Seen),
    }
}
