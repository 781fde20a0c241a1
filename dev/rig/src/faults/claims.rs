//! Judges a gate that opened on IAM's word: each claim in `verified` must be true.

use std::time::Duration;

use iamready::readiness::{Evidence, Input, Mode, Spec, Verdict};
use iamready_sim::RoleState;

use super::rule::require;
use super::story::Story;
use super::trials;
use super::truth::{Truth, admits_deployer, answered_at, has, has_everything};

/// The oldest that the round on which a gate opens may be.
const RECENT: Duration = Duration::from_millis(12_002);

pub fn judge(story: &Story, truth: &Truth<'_>, evidence: Evidence) -> Result<(), String> {
    let Story { spec, report, .. } = story;
    let lately = truth.visible(last_round_began_after(story)?, report.waited);
    let lately: Vec<&RoleState> = lately.into_iter().flatten().collect();
    let was_lately = |input| lately.iter().any(|role| has(spec, input, role) != Some(false));
    require(Input::ALL.iter().all(|input| was_lately(*input)), "it opened on what was not there")?;
    let sightings = truth.sightings();
    require(
        sightings.last().is_none_or(|last| last.next.is_some() || has_everything(spec, last.role)),
        "the last round did not show everything",
    )?;
    let since = changed_at(story, truth);
    require(report.waited >= since + spec.settle, "it opened without settling")?;
    let must_assume = |role: &RoleState| admits_deployer(role) && spec.mode != Mode::IamOnly;
    let was_assumed = evidence > Evidence::Configured;
    require(
        lately.iter().any(|role| must_assume(role) == was_assumed),
        "the evidence does not fit the trust policy",
    )?;
    if was_assumed {
        let judged = lately.iter().map(|role| trials::judge(story, Some((&role.id, since))));
        judged.reduce(Result::or).unwrap_or(Ok(()))?;
    }
    for claim in report.checks.iter().filter(|line| line.verdict == Verdict::Satisfied) {
        let text = claim.words.to_string();
        let is_true = match claim.input {
            Input::Settle => !spec.settle.is_zero(),
            Input::Regions => was_assumed && lately.iter().any(|role| text.contains(&role.id)),
            Input::ArrivalCheck => report.arrived_in.iter().any(|region| text.contains(region)),
            input => lately.iter().any(|role| has(spec, input, role) == Some(true)),
        };
        require(is_true, &format!("a claim about `{}` is untrue", claim.input.name()))?;
    }
    Ok(())
}

/// A time no later than the start of the round on which the gate opened, which must be recent. Only
/// a gate that KMS held until `timeout` may open on an older one, if IAM failed and it says so.
fn last_round_began_after(story: &Story) -> Result<Duration, String> {
    let Story { spec, report, scene, .. } = story;
    let iam: Vec<_> = scene.calls.iter().filter(|call| call.is_iam()).collect();
    let recently = report.waited.saturating_sub(RECENT);
    if report.warnings.iter().any(|warning| warning.sentence.starts_with("IAM was last read")) {
        let has_failed = iam.iter().any(|call| answered_at(call).is_none());
        require(report.waited >= spec.timeout && has_failed, "it warned of an IAM that was sound")?;
        return Ok(Duration::ZERO);
    }
    require(
        iam.iter().any(|call| answered_at(call) >= Some(recently)),
        "it opened on an old round",
    )?;
    let begins_round = |pair: &&[&crate::seeded::Call]| {
        pair[0].action == "GetRole" && pair[1].action != "GetRole" && pair[0].began <= recently
    };
    Ok(iam.windows(2).rfind(begins_round).map_or(Duration::ZERO, |pair| pair[0].began))
}

/// The earliest that the gate can have seen the last change that it is certain to have seen.
fn changed_at(story: &Story, truth: &Truth<'_>) -> Duration {
    let spec = &story.spec;
    let sightings = truth.sightings();
    let differs = |one: Option<&RoleState>, other: Option<&RoleState>| {
        outline(spec, one) != outline(spec, other)
    };
    let last_change = sightings.windows(2).rfind(|pair| differs(pair[0].role, pair[1].role));
    let changed =
        last_change.and_then(|pair| truth.first(pair[0].ended, |role| differs(role, pair[0].role)));
    changed.unwrap_or_default()
}

/// What every round reads of a role.
fn outline<'a>(
    spec: &Spec,
    role: Option<&'a RoleState>,
) -> Option<(&'a str, &'a str, Vec<&'a String>, bool)> {
    let names = role?.policies.keys().collect();
    Some((&role?.id, &role?.trust, names, has_everything(spec, role)))
}
