//! How one round makes its calls to IAM. `round` says which calls those are.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::Instant;

use super::attempt::GET_CALLER_IDENTITY;
use super::calls::{Calls, recorded};
use super::snapshot::Snapshot;
use super::{Caller, Cloud, Fault, Meaning, Page, PolicyVersion};
use crate::policy::{Arn, Document};

pub const GET_ROLE: &str = "iam:GetRole";

/// A gate that is not met reads a version again once it is this old. A version never changes, but a
/// host that is behind may have answered for an earlier policy of the same ARN.
const DOUBT_AFTER: Duration = Duration::from_secs(30);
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
    has_repeated: AtomicBool,
}

/// Why a round brought no snapshot.
#[derive(Clone, Debug)]
pub struct Unread {
    pub action: &'static str,
    pub fault: Fault,
}

impl<'a> Reads<'a> {
    pub fn new(calls: &'a Calls<'a>, is_unmet: bool) -> Self {
        let (has_answered, has_repeated) = Default::default();
        Self { calls, began: Instant::now(), is_unmet, has_answered, has_repeated }
    }

    pub fn cloud(&self) -> &'a dyn Cloud {
        &*self.calls.link.cloud
    }

    /// The caller, which the link has looked up before any round.
    pub async fn caller(&self) -> Result<Caller, Unread> {
        self.calls
            .link
            .caller()
            .await
            .map_err(|fault| Unread { action: GET_CALLER_IDENTITY, fault })
    }

    /// Makes one call, when its turn has come.
    pub async fn call<T, F>(&self, action: &'static str, call: impl Fn() -> F) -> Result<T, Unread>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let paced = || async {
            self.turn().await;
            recorded(&self.calls.link.iam, call()).await
        };
        self.persist(action, paced).await
    }

    /// Whether `snapshot` is a view of one role. Repeated calls can stretch a round for long enough
    /// that the role is edited or made anew, so such a round ends as it began.
    pub async fn is_consistent(&self, name: &str, snapshot: &Snapshot) -> Result<bool, Unread> {
        if !self.has_repeated.load(Relaxed) {
            return Ok(true);
        }
        match self.call(GET_ROLE, || self.cloud().role(name)).await {
            Ok(role) => Ok(role.id == snapshot.id
                && role.boundary == snapshot.boundary
                && Document::parse_stored(&role.trust_policy) == snapshot.trust),
            Err(unread) if unread.fault.meaning() == Meaning::Missing => Ok(false),
            Err(unread) => Err(unread),
        }
    }

    /// Every item of a list that comes in pages.
    pub async fn pages<T, F>(
        &self,
        action: &'static str,
        page: impl Fn(Option<String>) -> F,
    ) -> Result<Vec<T>, Unread>
    where
        F: Future<Output = Result<Page<T>, Fault>>,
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
    pub async fn document(&self, role: &str, policy: &str) -> Result<String, Unread> {
        let cloud = self.cloud();
        if Arn::parse(policy).is_none() {
            return self.call("iam:GetRolePolicy", || cloud.inline_document(role, policy)).await;
        }
        let (managed, pace) = (self.calls.link.managed(policy), &self.calls.link.iam);
        let default = || {
            let ask = recorded(pace, cloud.default_version(policy));
            managed.default.get(|asked, _| asked >= self.began, self.turn(), ask)
        };
        let version = self.persist("iam:GetPolicy", default).await?;
        let will_do = |asked: Instant, (of, _): &(PolicyVersion, String)| {
            *of == version && !(self.is_unmet && asked + DOUBT_AFTER < self.began)
        };
        let text = || {
            let ask = async {
                let text = recorded(pace, cloud.version_document(policy, &version.version_id));
                Ok((version.clone(), text.await?))
            };
            managed.text.get(will_do, self.turn(), ask)
        };
        Ok(self.persist("iam:GetPolicyVersion", text).await?.1)
    }

    /// For an answer that cannot be right.
    pub fn malformed(&self, action: &'static str, detail: &str) -> Unread {
        let url = self.cloud().endpoint("iam", &self.cloud().home().region);
        Unread { action, fault: Fault::malformed(url, detail) }
    }

    async fn turn(&self) {
        self.calls.turn("iam", &self.calls.link.iam).await;
    }

    /// The round's first call is left to the tracker, which decides when to give IAM up.
    async fn persist<T, F>(&self, action: &'static str, call: impl Fn() -> F) -> Result<T, Unread>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let passing = |result: &Result<T, Fault>| {
            let fault = result.as_ref().err()?;
            self.has_repeated.fetch_or(is_passing(fault), Relaxed);
            is_passing(fault).then(|| fault.clone())
        };
        let result = match self.has_answered.swap(true, Relaxed) {
            true => self.calls.persist(action, call, passing).await,
            false => call().await.inspect(|_| self.calls.set_reading(true)),
        };
        result.map_err(|fault| Unread { action, fault })
    }
}

/// The key has just worked, so a refusal of it is an expiry or a host that is behind.
fn is_passing(fault: &Fault) -> bool {
    fault.is_passing() || fault.meaning() == Meaning::BadKey
}
