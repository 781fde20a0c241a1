//! How one gate makes its calls to IAM. `round` says which calls those are.

use super::attempt::GET_CALLER_IDENTITY;
use super::{Caller, Cloud, Fault, Link, Page};
use crate::policy::Arn;

/// Far above what IAM's quotas allow, and low enough to end a list that never does.
const MAX_PAGES: usize = 128;
const MAX_ITEMS: usize = 5000;

pub struct Reads<'a> {
    link: &'a Link,
}

/// Why a round brought no snapshot.
#[derive(Clone, Debug)]
pub struct Unread {
    pub action: &'static str,
    pub fault: Fault,
}

impl<'a> Reads<'a> {
    pub fn new(link: &'a Link) -> Self {
        Self { link }
    }

    pub fn cloud(&self) -> &'a dyn Cloud {
        &*self.link.cloud
    }

    /// The caller, which the link has looked up before any round.
    pub async fn caller(&self) -> Result<Caller, Unread> {
        self.link.caller().await.map_err(|fault| Unread { action: GET_CALLER_IDENTITY, fault })
    }

    /// Makes one call, when its turn has come.
    pub async fn call<T, F>(&self, action: &'static str, call: impl Fn() -> F) -> Result<T, Unread>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        self.link.iam(call()).await.map_err(|fault| Unread { action, fault })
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
        let version = self.call("iam:GetPolicy", || cloud.default_version(policy)).await?;
        self.call("iam:GetPolicyVersion", || cloud.version_document(policy, &version)).await
    }

    /// For an answer that cannot be right.
    pub fn malformed(&self, action: &'static str, detail: &str) -> Unread {
        let url = self.cloud().endpoint("iam", &self.cloud().home().region);
        Unread { action, fault: Fault::malformed(url, detail) }
    }
}
