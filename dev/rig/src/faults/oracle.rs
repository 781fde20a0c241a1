//! Judges a run by the rules that users are promised, from its calls and the simulator's truth. It
//! shares nothing with the tracker, and states the figures again on purpose.

use std::time::Duration;

use iamready::readiness::{ArrivalCheck, Effort, Evidence, FailureKind, Mode, Spec};
use iamready_sim::RoleState;

use super::rule::{regions, require};
use super::story::{Plot, Story};
use super::truth::{Sighting, Truth, admits_deployer, answered_at, has_everything};
use super::{arrival, claims, trials};
use crate::seeded::{CONTROL, Call, LOOKUP, Seen};

const LEAD: Duration = Duration::from_secs(3);
/// A contradiction must stand for 20 s, and at `timeout` it may be as old as IAM's last answer.
const GRACE: Duration = Duration::from_secs(65);
/// Timers fire on the next millisecond.
const TICK: Duration = Duration::from_millis(2);

pub fn judge(story: &Story) -> Result<(), String> {
    let Story { spec, report, .. } = story;
    let truth = Truth::of(story);
    kept_its_bounds(story)?;
    tried_only_what_may_work(story, &truth)?;
    asked_in_good_time(story, &truth)?;
    regions(spec).iter().try_for_each(|region| arrival::judge(story, region))?;
    ended_as_it_should(story, &truth)?;
    let Ok(evidence) = report.result else {
        return require(!only_kms_was_left(story, &truth), "an advisory check kept a gate shut");
    };
    require(evidence >= spec.min_evidence, "it opened on too little evidence")?;
    if !report.unverified().any(|line| line.contains("were not read from IAM")) {
        return claims::judge(story, &truth, evidence);
    }
    require(
        evidence > Evidence::Configured && !needs_iam(spec),
        "it opened without IAM on what needs IAM",
    )?;
    require(truth.sightings().is_empty(), "it set aside what IAM had shown")?;
    trials::judge(story, None)
}

fn kept_its_bounds(story: &Story) -> Result<(), String> {
    let Story { spec, report, scene, .. } = story;
    let calls = &scene.calls;
    let regions = regions(spec);
    require(report.waited <= spec.timeout + TICK, "it ran past its deadline")?;
    let seconds = report.waited.as_secs_f64();
    let iam_calls = calls.iter().filter(|call| call.is_iam()).count();
    let reads =
        2 * spec.policy_documents.len() + 2 * spec.permissions.len() + spec.policy_arns.len();
    require(
        iam_calls as f64 <= 12.0 + 8.0 * seconds + reads as f64 * (4.0 + seconds / 2.0),
        "it made too many IAM calls",
    )?;
    require(
        (calls.len() - iam_calls) as f64
            <= (100.0 + 25.0 * seconds) * (regions.len() * spec.permissions.len().max(1)) as f64,
        "it made too many live calls",
    )?;
    require(spec.mode != Mode::StsOnly || iam_calls == 0, "it asked IAM in `sts_only`")?;
    require(
        spec.mode != Mode::IamOnly || scene.count(&["AssumeRole"]) == 0,
        "it asked STS in `iam_only`",
    )
}

fn tried_only_what_may_work(story: &Story, truth: &Truth<'_>) -> Result<(), String> {
    let Story { spec, scene, plot, .. } = story;
    let sightings = truth.sightings();
    let first_answer =
        scene.calls.iter().filter(|call| call.is_iam()).filter_map(answered_at).min();
    for call in scene.calls.iter().filter(|call| call.action == "AssumeRole") {
        let is_latest = |seen: &&Sighting| {
            seen.ended < call.began && seen.next.is_none_or(|next| next > call.began)
        };
        let known = sightings.iter().find(is_latest);
        require(
            known.is_none_or(|seen| seen.role.is_some_and(admits_deployer)),
            "it tried a role that it knew did not admit it",
        )?;
        let may_go_without = spec.mode == Mode::StsOnly || *plot == Plot::Wild;
        require(
            may_go_without || first_answer.is_some_and(|at| at <= call.began),
            "it gave IAM up over a transient error",
        )?;
    }
    Ok(())
}

fn asked_in_good_time(story: &Story, truth: &Truth<'_>) -> Result<(), String> {
    let Story { spec, scene, plot, .. } = story;
    let complete = truth.first(Duration::ZERO, |role| has_everything(spec, role));
    let controls = scene.calls.iter().filter(|call| call.action == CONTROL);
    let first_control = controls.map(|call| call.began).min();
    require(
        first_control.is_none_or(|first| complete.is_some_and(|at| at <= first)),
        "it asked KMS too early",
    )?;
    let is_plain = *plot == Plot::Calm && spec.permissions.len() < 2 && spec.mode != Mode::StsOnly;
    let Some(settled) = complete.filter(|_| is_plain).map(|at| at + spec.settle) else {
        return Ok(());
    };
    let asks = scene.calls.iter().filter(|call| ["AssumeRole", LOOKUP].contains(&call.action));
    let asks = asks.map(|call| call.began + TICK);
    require(asks.clone().all(|at| at + LEAD >= settled), "it asked long before `settle` was over")?;
    require(asks.max().is_none_or(|last| last >= settled), "a streak ended before `settle`")
}

/// The gate needed no trial, and saw everything stand unchanged for `settle`.
fn only_kms_was_left(story: &Story, truth: &Truth<'_>) -> bool {
    let Story { spec, scene, .. } = story;
    let sightings = truth.sightings();
    let Some(last) = sightings.last().filter(|last| last.next.is_none()) else { return false };
    let stood_since = |first: &Sighting| {
        last.began >= first.ended + spec.settle && truth.visible(first.began, last.ended).len() == 1
    };
    spec.arrival_check != ArrivalCheck::Required
        && spec.min_evidence == Evidence::Configured
        && scene.count(&["AssumeRole"]) == 0
        && (spec.mode == Mode::IamOnly || !last.role.is_some_and(admits_deployer))
        && has_everything(spec, last.role)
        && sightings.iter().any(stood_since)
}

/// A right role opens, a wrong one fails for what is wrong, and any other failure has its cause.
fn ended_as_it_should(story: &Story, truth: &Truth<'_>) -> Result<(), String> {
    let Story { spec, report, scene, plot, .. } = story;
    let kind = report.result.as_ref().err().map(|failure| failure.kind);
    let went_wrong = |call: &Call| {
        call.ended.as_ref().is_none_or(|(_, seen)| match seen {
            Seen::Refused(code) => code != "NoSuchEntity",
            seen => *seen == Seen::Error,
        }) || call.action == CONTROL
    };
    match (plot, kind) {
        (Plot::Calm | Plot::Rough, _) => require(kind.is_none(), "it failed a right role"),
        (Plot::Wrong(expected), _) => {
            require(kind == Some(*expected), "it ended in the wrong way for its defect")
        }
        (Plot::Wild, None) => Ok(()),
        (Plot::Wild, Some(FailureKind::Contradicted)) => {
            let is_wrong = |role: &RoleState| {
                let lacks_trial =
                    !admits_deployer(role) && spec.min_evidence > Evidence::Configured;
                lacks_trial || !has_everything(spec, Some(role))
            };
            let roles = truth.visible(report.waited.saturating_sub(GRACE), report.waited);
            require(
                roles.into_iter().flatten().any(is_wrong),
                "it saw a contradiction in a right role",
            )
        }
        (Plot::Wild, Some(FailureKind::TimedOut)) => require(
            spec.effort == Effort::LOOK || report.waited >= spec.timeout,
            "it timed out before its deadline",
        ),
        (Plot::Wild, Some(FailureKind::CannotCheck)) => {
            let had_no_time = report.waited >= spec.timeout && truth.sightings().is_empty();
            require(
                had_no_time || scene.calls.iter().any(went_wrong),
                "it blamed a network that was sound",
            )
        }
        (Plot::Wild, Some(_)) => Err("it ended in a way that no story calls for".to_owned()),
    }
}

fn needs_iam(spec: &Spec) -> bool {
    let counts = [
        spec.trusted_services.len(),
        spec.trusted_principals.len(),
        spec.policy_arns.len(),
        spec.inline_policy_names.len(),
        spec.policy_documents.len(),
        spec.min_policies,
    ];
    counts != [0; 6]
        || spec.trust_policy.is_some()
        || spec.instance_profile.is_some()
        || !spec.permissions.is_empty() && spec.min_evidence != Evidence::Exercised
}
