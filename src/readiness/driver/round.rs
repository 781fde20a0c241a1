//! A round: one reading of everything that IAM shows of the role.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{join_all, join3};

use super::reads::{Reads, optional};
use super::{policies, simulation};
use crate::policy::{Arn, Document, Principal, Statement};
use crate::readiness::checks::consumer;
use crate::readiness::snapshot::{CallerContext, GET_ROLE, Incidental, Read, Snapshot};
use crate::readiness::{ErrorKind, FailedCall, Mode, Spec};

/// How many of the identity providers that only the trust policy names a round looks up.
const MAX_PRESUMED_PROVIDERS: usize = 3;

/// `None` when IAM has no such role.
pub async fn round(reads: &Reads<'_>, spec: &Spec) -> Result<Option<Snapshot>, FailedCall> {
    match (Reader { reads, spec, role: spec.role.name() }).snapshot().await {
        // The role can also go missing between two calls. A read of anything else that may be
        // missing never fails so.
        Err(failed) if failed.error.kind() == ErrorKind::Missing => Ok(None),
        result => result.map(Some),
    }
}

struct Reader<'a> {
    reads: &'a Reads<'a>,
    spec: &'a Spec,
    role: &'a str,
}

impl Reader<'_> {
    async fn snapshot(&self) -> Result<Snapshot, FailedCall> {
        let Self { reads, spec, .. } = *self;
        let mut snapshot = self.role_and_lists().await?;
        if Arn::parse(&snapshot.arn).is_some() {
            snapshot.rulings = simulation::rulings(reads, spec, &snapshot).await?;
        }
        policies::read_documents(reads, spec, &mut snapshot).await?;
        if !snapshot.rulings.is_empty() {
            self.read_limits(&mut snapshot).await?;
            snapshot.allowed_on_any = simulation::allowed_on_any(reads, spec, &snapshot).await?;
        }
        snapshot.nonexistent = policies::nonexistent(reads, spec, &snapshot).await?;
        snapshot.providers = self.providers(snapshot.account()).await?;
        snapshot.caller_context.role_arn = self.callers_role(&snapshot).await?;
        if let Some(profile) = &spec.instance_profile {
            let read = || reads.cloud().instance_profile(profile.name());
            let read = reads.call("iam:GetInstanceProfile", read).await;
            snapshot.profile = unless(ErrorKind::Missing, read)?;
        }
        Ok(snapshot)
    }

    async fn role_and_lists(&self) -> Result<Snapshot, FailedCall> {
        let Self { reads, spec, role: name } = *self;
        let (cloud, config) = (reads.cloud(), reads.cloud().config());
        let role = reads.call(GET_ROLE, || cloud.role(name)).await?;
        let trust = Document::parse_stored(&role.trust_policy);
        let (attached, inline, presumed_providers) = join3(
            reads.pages("iam:ListAttachedRolePolicies", |at| cloud.attached_policies(name, at)),
            reads.pages("iam:ListRolePolicies", |at| cloud.inline_policies(name, at)),
            self.presumed_providers(&role.arn, trust.as_ref().ok()),
        )
        .await;
        let needs_both = !spec.policy_documents.is_empty() || spec.min_policies > 0;
        Ok(Snapshot {
            trust,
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
            presumed_providers: Incidental(presumed_providers),
            caller_context: CallerContext {
                region: config.region.clone(),
                region_is_fallback: config.region_is_fallback,
                source_identity: config.source_identity.clone(),
                has_transitive_tags: config.has_transitive_tags,
                role_arn: None,
            },
            taken: Incidental(cloud.now()),
        })
    }

    /// Reads the boundary, and what the simulator can tell of any document that was not read.
    async fn read_limits(&self, snapshot: &mut Snapshot) -> Result<(), FailedCall> {
        if let Some(arn) = &snapshot.boundary {
            let read = optional(self.reads.document(self.role, arn).await)?;
            snapshot.boundary_document = Some(match read {
                Read::Seen(text) => {
                    Document::parse_stored(&text).map_or(Read::Unreadable, Read::Seen)
                }
                Read::Missing => Read::Missing,
                Read::Unreadable => Read::Unreadable,
            });
        }
        let is_blind = !snapshot.read_all || snapshot.has_unreadable_boundary();
        if is_blind && snapshot.rulings.iter().any(|ruling| ruling.listed_keys().is_none()) {
            snapshot.tested_keys = simulation::tested_keys(self.reads, snapshot).await?;
        }
        Ok(())
    }

    async fn providers(
        &self,
        account: &str,
    ) -> Result<BTreeMap<String, Read<BTreeSet<String>>>, FailedCall> {
        let mut providers = BTreeMap::new();
        for principal in &self.spec.trusted_principals {
            let Some(arn) = principal.oidc_provider_in(account) else { continue };
            let read = || self.reads.cloud().client_ids(arn);
            let read = self.reads.call("iam:GetOpenIDConnectProvider", read).await;
            providers.insert(arn.to_owned(), optional(read.map(BTreeSet::from_iter))?);
        }
        Ok(providers)
    }

    async fn presumed_providers(
        &self,
        role_arn: &str,
        trust: Option<&Document>,
    ) -> BTreeMap<String, Read<BTreeSet<String>>> {
        let account = Arn::parse(role_arn).filter(|_| !consumer::is_any_named(self.spec));
        let consumers = consumer::all(self.spec, trust);
        let arns = consumers.iter().filter_map(|one| one.oidc_provider_in(account?.account));
        let read =
            |arn| async move { (str::to_owned(arn), self.reads.presumed_provider(arn).await) };
        let reads: Vec<_> = arns.take(MAX_PRESUMED_PROVIDERS).map(read).collect();
        join_all(reads).await.into_iter().collect()
    }

    /// A session's ARN lacks its role's path, which `aws:PrincipalArn` has.
    async fn callers_role(&self, snapshot: &Snapshot) -> Result<Option<String>, FailedCall> {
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
    names: Result<Vec<String>, FailedCall>,
    needed: bool,
) -> Result<Option<BTreeSet<String>>, FailedCall> {
    let names = if needed { Some(names?) } else { unless(ErrorKind::Denied, names)? };
    Ok(names.map(BTreeSet::from_iter))
}

fn unless<T>(tolerated: ErrorKind, result: Result<T, FailedCall>) -> Result<Option<T>, FailedCall> {
    match result {
        Err(failed) if failed.error.kind() == tolerated => Ok(None),
        result => result.map(Some),
    }
}
