//! What rules out a wait, or its arrival check, before any live call is made.

use jiff::SignedDuration;

use super::iam::Watch;
use crate::policy::Partition;
use crate::readiness::checks::can_never_assume;
use crate::readiness::{ArrivalCheck, Caller, Cause, Evidence, Home, NoKms, Spec};

const OLD_ROLE: SignedDuration = SignedDuration::from_hours(1);

/// A spec that cannot work from this region or through this endpoint.
pub fn misplaced(spec: &Spec, home: &Home) -> Option<Cause> {
    if home.sts_is_fixed && spec.regions.iter().any(|region| *region != home.region) {
        return Some(Cause::OneStsEndpoint);
    }
    let of_region = Partition::of_region(&home.region).name;
    let arn = spec.role.arn().filter(|arn| arn.partition != of_region)?;
    Some(Cause::OtherPartition { of_role: arn.partition.clone(), of_region })
}

/// A caller that is not allowed, or that cannot get the evidence.
pub fn unfit(spec: &Spec, home: &Home, caller: &Caller, iam: &Watch) -> Option<Cause> {
    let allowed = &home.allowed_accounts;
    let needs_trial = iam.is_out() || spec.min_evidence > Evidence::Configured;
    if !allowed.is_empty() && !allowed.contains(&caller.account) {
        Some(Cause::AccountNotAllowed(caller.clone()))
    } else if iam.is_out() && !iam.is_optional() {
        Some(Cause::RoleInOtherAccount(caller.clone()))
    } else {
        (needs_trial && can_never_assume(caller)).then_some(Cause::CallerCannotAssume)
    }
}

/// Why KMS is not asked about a role of this age.
pub fn no_kms(spec: &Spec, home: &Home, age: Option<SignedDuration>) -> Option<NoKms> {
    match spec.arrival_check {
        ArrivalCheck::Off => Some(NoKms::Off),
        ArrivalCheck::Required => None,
        ArrivalCheck::Auto if age.is_some_and(|age| age > OLD_ROLE) => Some(NoKms::OldRole),
        ArrivalCheck::Auto => home.kms_is_left_out.then_some(NoKms::NoEndpoint),
    }
}
