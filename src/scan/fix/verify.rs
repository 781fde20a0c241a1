//! Judges edits by a scan of the edited code, before anything is written.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::faults::{Key, Kind, Scanned};
use super::refusal::{Cause, Refusal};
use super::site::RoleBlock;
use super::step::{Plan, Step};
use crate::scan::rule::Severity;
use crate::scan::rules::{Case, OtherSettings, PolicyLoss};

pub enum Verdict {
    Accepted,
    Blames(Vec<(RoleBlock, Refusal)>),
    /// Something broke, and it is not plain whose edit did it.
    Fails(Cause),
}

/// Accepts plans that fix what they set out to, and break nothing. The pairs are before and after.
pub fn judge<'a>(
    step: Step,
    plans: &[Plan],
    roots: impl Iterator<Item = (&'a Scanned, &'a Scanned)>,
    alone: impl Iterator<Item = (&'a Scanned, &'a Scanned)>,
) -> Verdict {
    let planned: HashMap<&RoleBlock, &Plan> = plans.iter().map(|it| (&it.block, it)).collect();
    let mut targets: HashSet<&Key> = plans.iter().flat_map(|plan| &plan.targets).collect();
    let (mut blamed, mut unclaimed, mut reached) = (BTreeMap::new(), None, Vec::new());
    for ((before, after), is_alone) in roots.map(|it| (it, false)).chain(alone.map(|it| (it, true)))
    {
        let mut broken = Vec::new();
        for (key, fault) in &after.faults {
            let cause = match before.faults.contains_key(key) {
                true => targets.contains(key).then_some(Cause::Unproven),
                false => harm(step, key.kind),
            };
            let cause = cause.filter(|cause| !is_alone || *cause == Cause::PolicyLoss);
            broken.extend(cause.map(|cause| (cause, key, fault)));
        }
        broken.sort_by_key(|(cause, key, _)| (*cause as u8, &key.role, &key.subject));
        let places = if broken.is_empty() { HashMap::new() } else { before.places() };
        for (cause, key, fault) in broken {
            let place = places.get(&key.subject);
            match (planned.get(&fault.block), plans) {
                (Some(&plan), _) | (None, [plan]) => {
                    let refusal = cause.at(place.unwrap_or(&plan.place).clone());
                    blamed.entry(plan.block.clone()).or_insert(refusal);
                }
                _ => unclaimed = Some(cause),
            }
        }
        reached.extend(before.faults.keys().filter(|_| !is_alone));
    }
    // A target in a root that no edit reaches cannot have been fixed.
    reached.into_iter().for_each(|key| _ = targets.remove(key));
    match unclaimed.or((!targets.is_empty()).then_some(Cause::Unproven)) {
        _ if !blamed.is_empty() => Verdict::Blames(blamed.into_iter().collect()),
        Some(cause) => Verdict::Fails(cause),
        None => Verdict::Accepted,
    }
}

/// Why a step may not bring in a fault of this kind.
fn harm(step: Step, kind: Kind) -> Option<Cause> {
    match kind {
        Kind::Loop => Some(Cause::UnreadModule),
        Kind::Deferral | Kind::DeferralByRole => Some(Cause::DeferredData),
        Kind::Ungated => None,
        Kind::Finding(rule) if rule == PolicyLoss::RULE => Some(Cause::PolicyLoss),
        Kind::Finding(rule) if rule == OtherSettings::RULE => Some(Cause::OtherSettings),
        Kind::Finding(rule) if rule.severity == Severity::Note || step.may_reveal(rule) => None,
        Kind::Finding(_) => Some(Cause::Unproven),
    }
}
