//! A round: one reading of everything that IAM shows of the role.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join;

use super::reads::{GET_ROLE, Reads, Unread};
use super::snapshot::{Asker, Policy, Read, Snapshot, Taken};
use super::{Meaning, Mode, PolicyVersion, Spec, simulation};
use crate::policy::{Arn, Document, IamArn, Principal, Statement};

/// The paths under which AWS keeps the managed policies that can be attached.
const AWS_POLICY_PATHS: [&str; 3] = ["/service-role/", "/", "/job-function/"];

/// `None` when IAM has no such role.
pub async fn round(reads: &Reads<'_>, spec: &Spec) -> Result<Option<Snapshot>, Unread> {
    match (Reader { reads, spec, role: spec.role.name() }).snapshot().await {
        // The role can also go missing between two calls. A read of anything else that may be
        // missing never fails so.
        Err(unread) if unread.fault.meaning() == Meaning::Missing => Ok(None),
        result => result.map(Some),
    }
}

struct Reader<'a> {
    reads: &'a Reads<'a>,
    spec: &'a Spec,
    role: &'a str,
}

impl Reader<'_> {
    async fn snapshot(&self) -> Result<Snapshot, Unread> {
        let Self { reads, spec, .. } = *self;
        let mut snapshot = self.role_and_lists().await?;
        if Arn::parse(&snapshot.arn).is_some() {
            snapshot.rulings = simulation::rulings(reads, spec, &snapshot).await?;
        }
        self.read_policies(&mut snapshot).await?;
        if !snapshot.rulings.is_empty() {
            self.read_limits(&mut snapshot).await?;
            snapshot.allowed_on_any = simulation::allowed_on_any(reads, spec, &snapshot).await?;
        }
        snapshot.nonexistent = self.nonexistent_policies(&snapshot).await?;
        snapshot.providers = self.providers(snapshot.account()).await?;
        snapshot.asker.role_arn = self.callers_role(&snapshot).await?;
        if let Some(profile) = &spec.instance_profile {
            let read = || reads.cloud().instance_profile(profile.name());
            let read = reads.call("iam:GetInstanceProfile", read).await;
            snapshot.profile = unless(Meaning::Missing, read)?;
        }
        Ok(snapshot)
    }

    async fn role_and_lists(&self) -> Result<Snapshot, Unread> {
        let Self { reads, spec, role: name } = *self;
        let (cloud, home) = (reads.cloud(), reads.cloud().home());
        let role = reads.call(GET_ROLE, || cloud.role(name)).await?;
        let (attached, inline) = join(
            reads.pages("iam:ListAttachedRolePolicies", |at| cloud.attached_policies(name, at)),
            reads.pages("iam:ListRolePolicies", |at| cloud.inline_policies(name, at)),
        )
        .await;
        let needs_both = !spec.policy_documents.is_empty() || spec.min_policies > 0;
        Ok(Snapshot {
            trust: Document::parse_stored(&role.trust_policy),
            attached: listed(attached, needs_both || !spec.policy_arns.is_empty())?,
            inline: listed(inline, needs_both || !spec.inline_policy_names.is_empty())?,
            arn: role.arn,
            id: role.id,
            created: role.created,
            longest_session: role.longest_session,
            boundary: role.boundary,
            boundary_document: None,
            policies: Vec::new(),
            read_all: false,
            nonexistent: BTreeMap::new(),
            rulings: Vec::new(),
            allowed_on_any: BTreeSet::new(),
            tested_keys: None,
            profile: None,
            providers: BTreeMap::new(),
            asker: Asker {
                region: home.region.clone(),
                region_is_fallback: home.region_is_fallback,
                source_identity: home.source_identity.clone(),
                has_transitive_tags: home.has_transitive_tags,
                role_arn: None,
            },
            taken: Taken(cloud.now()),
        })
    }

    /// Reads documents until the named ones are found. With permissions it reads them all, as far
    /// as the caller may: the simulator does not say which conditions its answer rests on.
    async fn read_policies(&self, snapshot: &mut Snapshot) -> Result<(), Unread> {
        let mut wanted: BTreeSet<&Document> = self.spec.policy_documents.iter().collect();
        let mut complete = snapshot.inline.is_some() && snapshot.attached.is_some();
        let mut denied = None;
        let names: Vec<_> = snapshot.inline.iter().chain(&snapshot.attached).flatten().collect();
        for name in names {
            if wanted.is_empty() && snapshot.rulings.is_empty() {
                return Ok(());
            }
            let text = self.reads.document(self.role, name).await;
            match text.map(|text| Document::parse_stored(&text)) {
                Ok(Ok(document)) => {
                    wanted.remove(&document);
                    snapshot.policies.push(Policy { name: name.clone(), document });
                    continue;
                }
                Ok(Err(_)) => {}
                Err(unread) => match unread.fault.meaning() {
                    Meaning::Missing => {}
                    Meaning::Denied => denied = Some(unread),
                    _ => return Err(unread),
                },
            }
            complete = false;
        }
        snapshot.read_all = complete;
        denied.filter(|_| !wanted.is_empty()).map_or(Ok(()), Err)
    }

    /// Reads the boundary, and what the simulator can tell of any document that was not read.
    async fn read_limits(&self, snapshot: &mut Snapshot) -> Result<(), Unread> {
        if let Some(arn) = &snapshot.boundary {
            let read = optional(self.reads.document(self.role, arn).await)?;
            snapshot.boundary_document = Some(match read {
                Read::Seen(text) => Document::parse_stored(&text).map_or(Read::Unread, Read::Seen),
                Read::Missing => Read::Missing,
                Read::Unread => Read::Unread,
            });
        }
        let is_blind = !snapshot.read_all || snapshot.has_unread_boundary();
        if is_blind && snapshot.rulings.iter().any(|ruling| ruling.listed_keys().is_none()) {
            snapshot.tested_keys = simulation::tested_keys(self.reads, snapshot).await?;
        }
        Ok(())
    }

    /// AWS's own policies do not come late, so one that is not attached may be a mistake.
    async fn nonexistent_policies(
        &self,
        snapshot: &Snapshot,
    ) -> Result<BTreeMap<String, Option<String>>, Unread> {
        let attached = snapshot.attached.clone().unwrap_or_default();
        let mut nonexistent = BTreeMap::new();
        for arn in self.spec.policy_arns.difference(&attached) {
            let wanted = IamArn::parse(arn, "policy").ok().filter(|arn| arn.account == "aws");
            let Some(wanted) = wanted else { continue };
            let under = |path: &str| IamArn { path: path.to_owned(), ..wanted.clone() }.to_string();
            let mut others = AWS_POLICY_PATHS.map(under).to_vec();
            others.retain(|other| other != arn);
            // Two policies of one account never share a name, whatever their paths.
            let mut meant = others.iter().find(|other| attached.contains(*other)).cloned();
            if meant.is_none() && self.default_version(arn).await? != Read::Missing {
                continue;
            }
            for other in others {
                if meant.is_none() && self.default_version(&other).await?.seen().is_some() {
                    meant = Some(other);
                }
            }
            nonexistent.insert(arn.clone(), meant);
        }
        Ok(nonexistent)
    }

    async fn default_version(&self, arn: &str) -> Result<Read<PolicyVersion>, Unread> {
        optional(self.reads.call("iam:GetPolicy", || self.reads.cloud().default_version(arn)).await)
    }

    async fn providers(
        &self,
        account: &str,
    ) -> Result<BTreeMap<String, Read<BTreeSet<String>>>, Unread> {
        let mut providers = BTreeMap::new();
        for principal in &self.spec.trusted_principals {
            let Some(arn) = principal.oidc_provider_in(account) else { continue };
            let read = || self.reads.cloud().client_ids(arn);
            let read = self.reads.call("iam:GetOpenIDConnectProvider", read).await;
            providers.insert(arn.to_owned(), optional(read.map(BTreeSet::from_iter))?);
        }
        Ok(providers)
    }

    /// A session's ARN lacks its role's path, which `aws:PrincipalArn` has.
    async fn callers_role(&self, snapshot: &Snapshot) -> Result<Option<String>, Unread> {
        let is_tested = snapshot.trust.as_ref().is_ok_and(|policy| {
            let mut conditions = policy.statements().flat_map(Statement::conditions);
            conditions.any(|condition| condition.key.is("aws:PrincipalArn"))
        });
        if !is_tested || self.spec.mode == Mode::IamOnly {
            return Ok(None);
        }
        let caller = Principal::parse(&self.reads.caller().await?.arn);
        let Some(Principal::Session { role, .. }) = caller else { return Ok(None) };
        let read = self.reads.call(GET_ROLE, || self.reads.cloud().role(&role.name)).await;
        let arn = optional(read)?.seen().map(|role| role.arn.clone());
        Ok(arn.filter(|arn| Arn::parse(arn).is_some()))
    }
}

fn listed(
    names: Result<Vec<String>, Unread>,
    needed: bool,
) -> Result<Option<BTreeSet<String>>, Unread> {
    let names = if needed { Some(names?) } else { unless(Meaning::Denied, names)? };
    Ok(names.map(BTreeSet::from_iter))
}

fn unless<T>(tolerated: Meaning, result: Result<T, Unread>) -> Result<Option<T>, Unread> {
    match result {
        Err(unread) if unread.fault.meaning() == tolerated => Ok(None),
        result => result.map(Some),
    }
}

fn optional<T>(result: Result<T, Unread>) -> Result<Read<T>, Unread> {
    match result {
        Err(unread) if unread.fault.meaning() == Meaning::Missing => Ok(Read::Missing),
        Err(unread) if unread.fault.meaning() == Meaning::Denied => Ok(Read::Unread),
        result => result.map(Read::Seen),
    }
}
