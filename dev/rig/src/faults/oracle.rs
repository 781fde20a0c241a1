//! Judges a run from its calls alone, by the rules that users are promised. It shares nothing
//! with the tracker, and states the figures again on purpose.

use std::time::Duration;

use iamready::readiness::{ArrivalCheck, Evidence, Mode, Spec};

use super::arrival;
use super::rule::{RUN, require};
use super::story::{ACTION, Story};
use crate::engine::REGION;
use crate::seeded::{CONTROL, Call, LOOKUP, Seen, grant, trust};

const PROBING_RUN: usize = 40;
const LEAD: Duration = Duration::from_secs(3);
/// Timers fire on the next millisecond.
const TICK: Duration = Duration::from_millis(2);

/// A round that ran to its end with no fault.
struct Round<'a> {
    began: Duration,
    ended: Duration,
    /// The role's id and trust policy.
    role: Option<(&'a str, &'a str)>,
    answers: Vec<&'a Seen>,
    shows_everything: bool,
}

pub fn judge(story: &Story) -> Result<(), String> {
    let Story { spec, report, scene, is_calm } = story;
    let calls = &scene.calls;
    let regions: Vec<&str> = if spec.regions.is_empty() {
        vec![REGION]
    } else {
        spec.regions.iter().map(String::as_str).collect()
    };
    require(report.waited <= spec.timeout + TICK, "it ran past its deadline")?;
    let seconds = report.waited.as_secs_f64();
    let iam_calls = calls.iter().filter(|call| call.is_iam()).count();
    require(iam_calls as f64 <= 12.0 + 8.0 * seconds, "it made too many IAM calls")?;
    require(
        (calls.len() - iam_calls) as f64 <= (100.0 + 25.0 * seconds) * regions.len() as f64,
        "it made too many live calls",
    )?;
    require(spec.mode != Mode::StsOnly || iam_calls == 0, "it asked IAM in `sts_only`")?;
    require(
        spec.mode != Mode::IamOnly || scene.count(&["AssumeRole"]) == 0,
        "it asked STS in `iam_only`",
    )?;
    let rounds = rounds(spec, calls);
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
    }
    let shown = rounds.iter().find(|round| round.shows_everything).map(|round| round.ended);
    require(shown.is_some() || scene.count(&[CONTROL]) == 0, "it asked KMS too early")?;
    regions.iter().try_for_each(|region| arrival::judge(story, region))?;
    if let Some(shown) = shown.filter(|_| *is_calm) {
        let asks = calls.iter().filter(|call| ["AssumeRole", LOOKUP].contains(&call.action));
        let is_early = |call: &Call| call.began + LEAD + TICK < shown + spec.settle;
        require(!asks.clone().any(is_early), "it asked long before `settle` was over")?;
        let last = asks.map(|call| call.began + TICK).max();
        require(
            last.is_none_or(|last| last >= shown + spec.settle),
            "a run ended before `settle`",
        )?;
    }
    let Ok(evidence) = report.result else {
        let is_advised = spec.arrival_check != ArrivalCheck::Required;
        let was_tried = scene.count(&["AssumeRole"]) > 0;
        let needs_no_trial = |round: &Round| {
            spec.mode == Mode::IamOnly
                || round.role.is_some_and(|(_, policy)| policy == trust(false))
        };
        let is_settled = steady_since(&rounds).zip(rounds.last()).is_some_and(|(since, last)| {
            last.shows_everything && needs_no_trial(last) && last.began >= since + spec.settle
        });
        require(
            !(is_advised && is_settled && !was_tried && spec.min_evidence == Evidence::Configured),
            "an advisory check kept a gate shut",
        )?;
        return require(!is_calm, "it failed though nothing went wrong");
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

/// When the first of the last unbroken stretch of equal rounds ended.
fn steady_since(rounds: &[Round]) -> Option<Duration> {
    let last = rounds.last()?;
    let equal = rounds.iter().rev().take_while(|round| round.answers == last.answers);
    equal.last().map(|first| first.ended)
}

fn needs_iam(spec: &Spec) -> bool {
    let names_policies = !spec.inline_policy_names.is_empty() || !spec.policy_documents.is_empty();
    names_policies
        || !spec.trusted_services.is_empty()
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
            Some((call.ended.as_ref().filter(|(_, seen)| *seen != Seen::Fault)?, call))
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
    let run = answers
        .iter()
        .rev()
        .take_while(|((_, seen), call)| is_ours(seen) || is_neutral(seen, call));
    let needed = if spec.min_evidence == Evidence::Exercised { PROBING_RUN } else { RUN };
    let since = shown.map_or(Duration::ZERO, |(_, since)| since);
    require(
        run.filter(|(_, call)| call.action == "Use" && call.began >= since).count() >= needed,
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

fn rounds<'a>(spec: &Spec, calls: &'a [Call]) -> Vec<Round<'a>> {
    let iam: Vec<&Call> = calls.iter().filter(|call| call.is_iam()).collect();
    iam.chunk_by(|_, next| next.action != "GetRole")
        .filter_map(|calls| round(spec, calls))
        .collect()
}

fn round<'a>(spec: &Spec, calls: &[&'a Call]) -> Option<Round<'a>> {
    let ends: Vec<&(Duration, Seen)> =
        calls.iter().map(|call| call.ended.as_ref()).collect::<Option<_>>()?;
    let of = |action: &'static str| {
        calls
            .iter()
            .zip(&ends)
            .filter(move |(call, _)| call.action == action)
            .map(|(_, (_, seen))| seen)
    };
    let (missing, denied) =
        (Seen::Refused("NoSuchEntity".to_owned()), Seen::Refused("AccessDenied".to_owned()));
    let mut round = Round {
        began: calls[0].began,
        ended: ends.iter().map(|(ended, _)| *ended).max()?,
        role: None,
        answers: Vec::new(),
        shows_everything: false,
    };
    let names_document = !spec.policy_documents.is_empty();
    let lists = [
        ("ListAttachedRolePolicies", names_document),
        ("ListRolePolicies", names_document || !spec.inline_policy_names.is_empty()),
    ];
    // The first answer that is not an answer ends a round: as "no role", or as nothing at all.
    for (action, is_needed) in
        [("GetRole", true), lists[0], lists[1], ("SimulatePrincipalPolicy", true)]
    {
        match of(action).next() {
            Some(seen) if *seen == missing => return Some(round),
            Some(seen) if *seen == Seen::Fault || *seen == denied && is_needed => return None,
            None if action != "SimulatePrincipalPolicy" || !spec.permissions.is_empty() => {
                return None;
            }
            _ => {}
        }
    }
    let inline: &[String] =
        if let Some(Seen::Texts(names)) = of("ListRolePolicies").next() { names } else { &[] };
    let is_allowed = of("SimulatePrincipalPolicy").all(|seen| *seen == Seen::Allowed(true));
    let has_document = !names_document
        || of("GetRolePolicy").any(|seen| *seen == Seen::Texts(vec![grant(ACTION)]));
    let is_cut_short = !(is_allowed && has_document) && of("GetRolePolicy").count() < inline.len();
    if is_cut_short
        || of("GetRolePolicy").any(|seen| *seen == Seen::Fault || *seen == denied && !has_document)
    {
        return None;
    }
    let Seen::Role { id, trust: policy } = &ends[0].1 else { return None };
    round.role = Some((id, policy));
    round.answers = ends.iter().map(|(_, seen)| seen).filter(|seen| **seen != missing).collect();
    round.shows_everything = is_allowed
        && has_document
        && spec.role_unique_id.as_ref().is_none_or(|wanted| wanted == id)
        && spec.inline_policy_names.iter().all(|name| inline.contains(name))
        && (spec.trusted_services.is_empty() || *policy == trust(false));
    Some(round)
}
