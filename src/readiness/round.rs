//! A round: one reading of everything that IAM shows of the role.

use std::collections::BTreeSet;

use futures_util::future::{join, try_join_all};

use super::reads::{Reads, Unread};
use super::snapshot::{Policy, REGION_KEY, Snapshot};
use super::{Decision, Meaning, Permission, Ruling, Simulation, Spec};
use crate::policy::{Arn, Document};

pub const GET_ROLE: &str = "iam:GetRole";
/// `None` when IAM has no such role.
pub async fn round(reads: &Reads<'_>, spec: &Spec) -> Result<Option<Snapshot>, Unread> {
    match (Reader { reads, spec, role: spec.role.name() }).snapshot().await {
        // The role can also go missing between two calls.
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
        let (cloud, spec) = (self.reads.cloud(), self.spec);
        let role = self.reads.call(GET_ROLE, || cloud.role(self.role)).await?;
        let (attached, inline) = join(
            self.reads.pages("iam:ListAttachedRolePolicies", |marker| {
                cloud.attached_policies(self.role, marker)
            }),
            self.reads
                .pages("iam:ListRolePolicies", |marker| cloud.inline_policies(self.role, marker)),
        )
        .await;
        let needs_both = !spec.policy_documents.is_empty() || spec.min_policies > 0;
        let mut snapshot = Snapshot {
            trust: Document::parse_stored(&role.trust_policy),
            attached: listed(attached, needs_both || !spec.policy_arns.is_empty())?,
            inline: listed(inline, needs_both || !spec.inline_policy_names.is_empty())?,
            arn: role.arn,
            id: role.id,
            created: role.created,
            boundary: role.boundary,
            boundary_document: None,
            policies: Vec::new(),
            read_all: false,
            rulings: Vec::new(),
            profile: None,
        };
        if Arn::parse(&snapshot.arn).is_some() {
            let rulings =
                spec.permissions.iter().map(|permission| self.rulings(&snapshot.arn, permission));
            snapshot.rulings = try_join_all(rulings).await?.concat();
        }
        self.read_policies(&mut snapshot).await?;
        if let Some(arn) = &snapshot.boundary
            && snapshot.rulings.iter().any(|ruling| ruling.outside_boundary)
        {
            let text = unless(Meaning::Denied, self.reads.document(self.role, arn).await)?;
            snapshot.boundary_document = text.and_then(|text| Document::parse_stored(&text).ok());
        }
        if let Some(profile) = &spec.instance_profile {
            let read = self
                .reads
                .call("iam:GetInstanceProfile", || cloud.instance_profile(profile.name()));
            snapshot.profile = unless(Meaning::Missing, read.await)?;
        }
        Ok(snapshot)
    }

    /// Reads documents until the named ones are found. A ruling that denies or lacks context
    /// has them all read, as far as the caller may: the simulator cannot say what it rests on.
    async fn read_policies(&self, snapshot: &mut Snapshot) -> Result<(), Unread> {
        let is_plain = |ruling: &Ruling| {
            ruling.decision == Decision::Allowed && ruling.missing_context.is_empty()
        };
        let explain = !snapshot.rulings.iter().all(is_plain);
        let mut wanted: BTreeSet<&Document> = self.spec.policy_documents.iter().collect();
        let mut complete = snapshot.inline.is_some() && snapshot.attached.is_some();
        let mut denied = None;
        let names: Vec<&String> =
            snapshot.inline.iter().chain(&snapshot.attached).flatten().collect();
        for name in names {
            if wanted.is_empty() && !explain {
                return Ok(());
            }
            match self
                .reads
                .document(self.role, name)
                .await
                .map(|text| Document::parse_stored(&text))
            {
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

    /// One ruling for each of the permission's resources, in their order.
    async fn rulings(
        &self,
        role_arn: &str,
        permission: &Permission,
    ) -> Result<Vec<Ruling>, Unread> {
        const ACTION: &str = "iam:SimulatePrincipalPolicy";
        let Permission { action, resources, .. } = permission;
        let simulation =
            Simulation { role_arn, action, resources, context: self.context(permission) };
        let rulings = self
            .reads
            .pages(ACTION, |marker| self.reads.cloud().simulate(&simulation, marker))
            .await?;
        let ruling_on = |resource: &String| match rulings.as_slice() {
            [only] if resources.len() == 1 => Some(only),
            several => several.iter().find(|ruling| ruling.resource.as_ref() == Some(resource)),
        };
        let found: Option<Vec<Ruling>> =
            resources.iter().map(|resource| ruling_on(resource).cloned()).collect();
        found.ok_or_else(|| {
            self.reads.malformed(ACTION, "it leaves out a resource that was asked about")
        })
    }

    /// The simulator assumes no region, which a policy that restricts regions would deny.
    fn context(&self, permission: &Permission) -> Vec<(String, Vec<String>)> {
        let mut context: Vec<_> = permission.context.clone().into_iter().collect();
        if !permission.context.keys().any(|key| key.eq_ignore_ascii_case(REGION_KEY)) {
            let of_resource = permission
                .resources
                .iter()
                .filter_map(|resource| Arn::parse(resource))
                .map(|arn| arn.region);
            let mut regions = of_resource.chain(self.spec.regions.iter().map(String::as_str));
            let region = regions.find(|region| crate::policy::is_region(region));
            context.push((
                REGION_KEY.to_owned(),
                vec![region.unwrap_or(&self.reads.cloud().home().region).to_owned()],
            ));
        }
        context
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
