//! Words what the live attempts have shown.

use std::collections::BTreeSet;

use crate::policy::quote;
use crate::readiness::checks::Admission;
use crate::readiness::tracker::Tracker;
use crate::readiness::tracker::lane::{Lane, Setback};
use crate::readiness::{Check, Problem, Verdict};

impl Tracker<'_> {
    pub(super) fn live_checks(&self) -> Vec<Check> {
        let id = quote(self.live.issued_id().unwrap_or_default());
        let (mut checks, mut regions) = (Vec::new(), BTreeSet::new());
        for lane in self.live.lanes.iter().filter(|lane| lane.has_started()) {
            if !lane.is_confirmed() {
                checks.push(self.unconfirmed(lane));
                continue;
            }
            let times = if self.spec.once {
                "once".to_owned()
            } else {
                format!("{} times in a row", lane.needed)
            };
            if regions.insert(&lane.region) {
                let sentence = format!(
                    "STS in {} issued working credentials for {id} {times}.",
                    quote(&lane.region)
                );
                checks.push(Check { attribute: "regions", verdict: Verdict::Satisfied(sentence) });
            }
            checks.extend(lane.probes.iter().map(|probe| {
                let region = quote(probe.region.as_deref().unwrap_or(&lane.region));
                Check {
                    attribute: "permissions",
                    verdict: Verdict::Satisfied(format!(
                        "{probe} was authorised {times}, asked in {region}."
                    )),
                }
            }));
        }
        checks
    }

    fn unconfirmed(&self, lane: &Lane) -> Check {
        let region = quote(&lane.region);
        let name = |attribute| self.spec.spelling.of(attribute);
        let (attribute, headline, seen, advice) = match lane
            .setback
            .as_ref()
            .filter(|_| lane.successes <= lane.needed / 2)
        {
            Some(Setback::NotAssumed(seen)) => (
                "role_arn",
                format!("The role cannot be assumed in {region}"),
                seen.clone(),
                self.denial_advice(),
            ),
            Some(Setback::AnotherRole(id)) => (
                "role_unique_id",
                format!("STS in {region} has another role under that name"),
                format!("credentials for the id {}", quote(id)),
                format!(
                    "One of the two ids is a deleted role's. Check {}; if it is right, STS is behind, so raise {}.",
                    name("role_unique_id"),
                    name("timeout")
                ),
            ),
            Some(Setback::ProbeDenied(seen)) => (
                "permissions",
                format!("A real call as the role is denied in {region}"),
                seen.clone(),
                format!(
                    "Unless the policy is still propagating, look for what IAM's policy simulator does not see: a key or bucket policy, a VPC endpoint policy, or a condition such as `kms:ViaService`. To rely on the simulator, lower {}.",
                    name("min_evidence")
                ),
            ),
            Some(Setback::Inconclusive(seen)) => (
                "permissions",
                format!("A probe in {region} shows nothing either way"),
                seen.clone(),
                format!(
                    "A probe needs its resource to exist. Check the resource in {}, and that it is created before the gate.",
                    name("permissions")
                ),
            ),
            None => (
                "timeout",
                format!("The role is not yet confirmed in {region}"),
                format!("{} so far", lane.successes),
                format!("Raise {}.", name("timeout")),
            ),
        };
        let expected = if self.spec.once {
            "a live attempt to succeed".to_owned()
        } else {
            format!("{} live attempts in a row to succeed", lane.needed)
        };
        Check { attribute, verdict: Verdict::Pending(Problem { headline, expected, seen, advice }) }
    }

    fn denial_advice(&self) -> String {
        const OWN_SIDE: &str = "the caller's own policy must allow `sts:AssumeRole` on the role, an SCP may deny it, and session tags or a source identity that the caller inherited need `sts:TagSession` or `sts:SetSourceIdentity` in the trust policy";
        let [mode, timeout, external_id] =
            ["mode", "timeout", "external_id"].map(|name| self.spec.spelling.of(name));
        match self.iam.judgement().map(|judgement| judgement.admission) {
            Some(Admission::Yes) => format!(
                "The trust policy admits the caller, so STS may be behind: raise {timeout}. Otherwise {OWN_SIDE}."
            ),
            Some(_) => format!(
                "The trust policy alone does not decide whether the caller may assume the role. If the caller is not meant to, set {mode} to `iam_only`. If it is: {OWN_SIDE}."
            ),
            None => format!(
                "Without IAM, a late role cannot be told from a wrong one. Check the ARN with its path, the trust policy and {external_id}. Also, {OWN_SIDE}."
            ),
        }
    }
}
