//! What rules out a wait, or its arrival check, before any trial or lookup is made.

use jiff::SignedDuration;

use super::rounds::needs_iam;
use crate::policy::Partition;
use crate::readiness::checks::can_never_assume;
use crate::readiness::snapshot::NEW_ROLE;
use crate::readiness::{ArrivalCheck, Caller, Config, Evidence, NoKms, NotReady, Spec};

/// A spec that cannot work from this region.
pub fn misplaced(spec: &Spec, config: &Config) -> Option<NotReady> {
    let of_region = Partition::of_region(&config.region).name;
    let arn = spec.role.arn().filter(|arn| arn.partition != of_region)?;
    Some(NotReady::OtherPartition { of_role: arn.partition.clone(), of_region })
}

/// Trials that this endpoint cannot make. They do not stop a gate that needs none.
pub fn untriable(spec: &Spec, config: &Config) -> Option<NotReady> {
    let has_other_region = spec.regions.iter().any(|region| region != config.sts_region());
    (config.sts_is_fixed && has_other_region).then_some(NotReady::OneStsEndpoint)
}

/// A caller that is not allowed, or that cannot get the evidence.
pub fn unfit(spec: &Spec, config: &Config, caller: &Caller, has_iam: bool) -> Option<NotReady> {
    let allowed = &config.allowed_accounts;
    let needs_trial = !has_iam || spec.min_evidence > Evidence::Configured;
    if config.forbidden_accounts.contains(&caller.account) {
        Some(NotReady::AccountForbidden(caller.clone()))
    } else if !allowed.is_empty() && !allowed.contains(&caller.account) {
        Some(NotReady::AccountNotAllowed(caller.clone()))
    } else if !has_iam && needs_iam(spec) {
        Some(NotReady::RoleInOtherAccount(caller.clone()))
    } else {
        (needs_trial && can_never_assume(caller)).then_some(NotReady::CallerCannotAssume)
    }
}

/// Why KMS is not asked about a role of this age.
pub fn no_kms(spec: &Spec, config: &Config, age: Option<SignedDuration>) -> Option<NoKms> {
    match spec.arrival_check {
        ArrivalCheck::Off => Some(NoKms::Off),
        ArrivalCheck::Required => None,
        ArrivalCheck::Auto if age.is_some_and(|age| age > NEW_ROLE) => Some(NoKms::OldRole),
        ArrivalCheck::Auto => config.kms_is_left_out.then_some(NoKms::NoEndpoint),
    }
}
