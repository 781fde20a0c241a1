//! Judges a run from its calls alone, by the rules that users are promised. It shares nothing
//! with the tracker, and states the figures again on purpose.

use std::time::Duration;

use iamready::readiness::{ArrivalCheck, Effort, Evidence, FailureKind, Mode, Spec};

use super::arrival;
use super::rounds::{Round, TURN, rounds, steady_since};
use super::rule::{require, run};
use super::story::{Plot, Story};
use crate::engine::REGION;
use crate::seeded::{CONTROL, Call, LOOKUP, Seen, trust};

const PROBING_RUN: usize = 40;
const LEAD: Duration = Duration::from_secs(3);
/// Timers fire on the next millisecond.
const TICK: Duration = Duration::from_millis(2);

pub fn judge(story: &Story) -> Result<(), String> {
    let Story { spec, report, scene, plot } = story;
    let calls = &scene.calls;
    let regions: Vec<&str> = if spec.regions.is_empty() {
        vec![REGION]
    } else {
        spec.regions.iter().map(String::as_str).collect()
    };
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
    )?;
    let rounds = rounds(story);
    for call in calls.iter().filter(|call| call.action == "AssumeRole") {
        let known = rounds.iter().rfind(|round| round.ended < call.began);
        let was_admitted =
            |round: &Round| round.role.is_some_and(|(_, policy)| policy == trust(true));
        // A round can end in the same instant as an attempt begins.
        let just_then = rounds.iter().any(|round| round.ended == call.began && was_admitted(round));
        require(
            known.is_none_or(was_admitted) || just_then,
            "it tried a role that it knew did not admit it",
        )?;
        require(
            known.is_some() || just_then || spec.mode == Mode::StsOnly || *plot == Plot::Wild,
            "it gave IAM up over a passing fault",
        )?;
    }
    let shown = rounds.iter().find(|round| round.shows_everything).map(|round| round.ended);
    require(shown.is_some() || scene.count(&[CONTROL]) == 0, "it asked KMS too early")?;
    regions.iter().try_for_each(|region| arrival::judge(story, region))?;
    if let Some(shown) = shown.filter(|_| *plot == Plot::Calm && spec.permissions.len() < 2) {
        let asks = calls.iter().filter(|call| ["AssumeRole", LOOKUP].contains(&call.action));
        let is_early = |call: &Call| call.began + LEAD + TICK < shown + spec.settle;
        require(!asks.clone().any(is_early), "it asked long before `settle` was over")?;
        let last = asks.map(|call| call.began + TICK).max();
        require(
            last.is_none_or(|last| last >= shown + spec.settle),
            "a run ended before `settle`",
        )?;
    }
    ended_as_it_should(story, &rounds)?;
    let Ok(evidence) = report.result else {
        let is_advised = spec.arrival_check != ArrivalCheck::Required;
        let was_tried = scene.count(&["AssumeRole"]) > 0;
        let needs_no_trial = |round: &Round| {
            spec.mode == Mode::IamOnly
                || round.role.is_some_and(|(_, policy)| policy == trust(false))
        };
        let is_settled = steady_since(&rounds).zip(rounds.last()).is_some_and(|(since, last)| {
            last.shows_everything
                && needs_no_trial(last)
                && last.began >= since + spec.settle
                && last.ended + TURN <= report.waited
        });
        return require(
            !(is_advised && is_settled && !was_tried && spec.min_evidence == Evidence::Configured),
            "an advisory check kept a gate shut",
        );
    };
    require(evidence >= spec.min_evidence, "it opened on too little evidence")?;
    let denials = calls.iter().filter(|call| call.is_live_denial() && call.action != LOOKUP);
    if evidence > Evidence::Configured
        && let Some((denied, _)) =
            denials.filter_map(|call| call.ended.as_ref()).max_by_key(|(ended, _)| *ended)
    {
        require(
            report.waited >= *denied + spec.settle.min(Duration::from_secs(5)),
            "it opened too soon after a denial",
        )?;
    }
    let Some(last) = rounds.last() else {
        require(
            evidence > Evidence::Configured && !needs_iam(spec),
            "it opened without IAM on what needs IAM",
        )?;
        return regions.iter().try_for_each(|region| confirmed(spec, calls, region, None));
    };
    require(last.shows_everything, "the last round did not show everything")?;
    let since = steady_since(&rounds).unwrap_or_default();
    // Once `settle` has been met, a later change may be cut short by the deadline.
    let had_settled = || {
        let settled = |end: usize| {
            let last = &rounds[end];
            last.shows_everything
                && steady_since(&rounds[..=end])
                    .is_some_and(|since| last.began >= since + spec.settle)
        };
        (0..rounds.len()).any(settled)
    };
    require(
        spec.settle.is_zero()
            || last.began >= since + spec.settle
            || evidence == Evidence::Configured && report.waited >= spec.timeout && had_settled(),
        "no round followed `settle`",
    )?;
    let (id, policy) = last.role.unwrap_or_default();
    let must_assume = policy == trust(true) && spec.mode != Mode::IamOnly;
    require(
        must_assume == (evidence > Evidence::Configured),
        "the evidence does not fit the trust policy",
    )?;
    regions
        .iter()
        .filter(|_| must_assume)
        .try_for_each(|region| confirmed(spec, calls, region, Some((id, since))))
}

/// A right role opens, a wrong one fails for what is wrong, and any other failure has its cause.
fn ended_as_it_should(story: &Story, rounds: &[Round]) -> Result<(), String> {
    let Story { spec, report, scene, plot } = story;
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
            let is_wrong = |round: &Round| {
                let admits_deployer = round.role.map(|(_, policy)| policy == trust(true));
                admits_deployer.is_some_and(|admits| {
                    !round.shows_everything || !admits && spec.min_evidence > Evidence::Configured
                })
            };
            require(
                rounds.iter().rev().take(2).any(is_wrong),
                "it saw a contradiction in a right role",
            )
        }
        (Plot::Wild, Some(FailureKind::TimedOut)) => require(
            spec.effort == Effort::LOOK || report.waited >= spec.timeout,
            "it timed out before its deadline",
        ),
        (Plot::Wild, Some(FailureKind::CannotCheck)) => {
            let had_no_time = report.waited >= spec.timeout && rounds.is_empty();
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

/// The region's last answers are a whole run for one role id. `shown` is the id that IAM
/// gave, and since when nothing has changed there.
fn confirmed(
    spec: &Spec,
    calls: &[Call],
    region: &str,
    shown: Option<(&str, Duration)>,
) -> Result<(), String> {
    let live = calls
        .iter()
        .filter(|call| call.region == region && ["AssumeRole", "Use"].contains(&call.action));
    let mut answers: Vec<_> = live
        .filter_map(|call| {
            Some((call.ended.as_ref().filter(|(_, seen)| *seen != Seen::Error)?, call))
        })
        .collect();
    answers.sort_by_key(|((ended, _), _)| *ended);
    let uses = || answers.iter().filter(|(_, call)| call.action == "Use");
    let named = shown.map(|(id, _)| id).or(spec.role_unique_id.as_deref());
    let expected = named
        .map(|id| Seen::Session(id.to_owned()))
        .or(uses().next_back().map(|((_, seen), _)| seen.clone()));
    let is_ours = |seen: &Seen| matches!(seen, Seen::Session(_)) && Some(seen) == expected.as_ref();
    // With no id to go by, credentials for another role show only once they have been used.
    let is_neutral = |seen: &Seen, call: &Call| {
        named.is_none() && call.action == "AssumeRole" && matches!(seen, Seen::Session(_))
    };
    let streak = answers
        .iter()
        .rev()
        .take_while(|((_, seen), call)| is_ours(seen) || is_neutral(seen, call));
    let needed = match spec.min_evidence {
        Evidence::Exercised => {
            spec.permissions.len() * if spec.effort == Effort::LOOK { 1 } else { PROBING_RUN }
        }
        _ => run(spec),
    };
    let since = shown.map_or(Duration::ZERO, |(_, since)| since);
    require(
        streak.filter(|(_, call)| call.action == "Use" && call.began >= since).count() >= needed,
        "a region lacks its run of successes",
    )?;
    let everywhere =
        calls.iter().filter(|call| call.action == "Use").filter_map(|call| call.ended.as_ref());
    let first = everywhere
        .filter(|(_, seen)| is_ours(seen))
        .map(|(ended, _)| *ended)
        .min()
        .unwrap_or_default();
    let last = uses().map(|((ended, _), _)| *ended).max().unwrap_or_default();
    require(
        shown.is_some() || last >= first + spec.settle,
        "without IAM, no success followed `settle`",
    )
}
