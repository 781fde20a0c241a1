//! Finds the rounds among a run's calls to IAM, and what each showed.

use std::time::Duration;

use iamready::policy::Document;
use iamready::readiness::Spec;

use super::gates::MANAGED_ACTION;
use super::story::Story;
use crate::seeded::{Call, Seen, grant, trust};

/// The longest that the rate limit can put between two calls of one gate.
pub const TURN: Duration = Duration::from_millis(600);

/// A round that ran to its end.
pub struct Round<'a> {
    pub began: Duration,
    pub ended: Duration,
    /// The role's id and trust policy.
    pub role: Option<(&'a str, &'a str)>,
    /// Sorted, as repeated calls end in any order; and whether the managed policy was read.
    answers: (Vec<&'a Seen>, bool),
    pub shows_everything: bool,
}

/// When the first of the last unbroken stretch of equal rounds ended.
pub fn steady_since(rounds: &[Round]) -> Option<Duration> {
    let last = rounds.last()?;
    let equal = rounds.iter().rev().take_while(|round| round.answers == last.answers);
    equal.last().map(|first| first.ended)
}

pub fn rounds(story: &Story) -> Vec<Round<'_>> {
    let iam: Vec<&Call> = story.scene.calls.iter().filter(|call| call.is_iam()).collect();
    let chunks: Vec<&[&Call]> = iam.chunk_by(|_, next| next.action != "GetRole").collect();
    let mut rounds: Vec<Round> = Vec::new();
    let (mut at, mut begun_again_from) = (0, None);
    while let Some(calls) = chunks.get(at) {
        at += 1;
        let began = begun_again_from.take().unwrap_or(calls[0].began);
        let Some(mut round) = round(&story.spec, calls, began) else { continue };
        // A round in which a call was repeated counts only if the role is then read again, unchanged.
        if round.role.is_some() && calls.iter().any(|call| seen(call) == Some(&Seen::Error)) {
            let is_fault = |chunk: &&&[&Call]| seen(chunk[0]) == Some(&Seen::Error);
            let skipped = chunks[at..].iter().take_while(is_fault).count();
            let Some([closing]) = chunks.get(at + skipped).filter(|_| skipped < 7) else {
                continue;
            };
            let Some((ended, role)) = &closing.ended else { continue };
            at += skipped + 1;
            if Some(role) != seen(calls[0]) {
                begun_again_from = Some(began);
                continue;
            }
            round.ended = *ended;
        }
        // The wait can end while the rest of a round is waiting for its turn.
        let may_be_cut_short = at == chunks.len() && round.ended + TURN > story.report.waited;
        let is_part_of = |whole: &Round| {
            let has_read_more = round.answers.1 && !whole.answers.1;
            let (part, whole) = (&round.answers.0, &whole.answers.0);
            round.role.is_some()
                && !has_read_more
                && part.len() < whole.len()
                && part.iter().all(|one| whole.contains(one))
        };
        if !(may_be_cut_short
            && round.ended < story.report.waited
            && rounds.last().is_some_and(is_part_of))
        {
            rounds.push(round);
        }
    }
    rounds
}

fn seen(call: &Call) -> Option<&Seen> {
    call.ended.as_ref().map(|(_, seen)| seen)
}

fn round<'a>(spec: &Spec, calls: &[&'a Call], began: Duration) -> Option<Round<'a>> {
    let tries = |action: &'static str| {
        calls
            .iter()
            .filter(move |call| call.action == action)
            .filter_map(|call| call.ended.as_ref())
    };
    let of = |action| tries(action).map(|(_, seen)| seen).filter(|seen| **seen != Seen::Error);
    let [missing, denied] =
        ["NoSuchEntity", "AccessDenied"].map(|code| Seen::Refused(code.to_owned()));
    let ended = calls.iter().filter_map(|call| Some(call.ended.as_ref()?.0)).max()?;
    let no_role =
        Round { began, ended, role: None, answers: Default::default(), shows_everything: false };
    let needs_both = !spec.policy_documents.is_empty() || spec.min_policies > 0;
    let lists = [
        ("ListAttachedRolePolicies", needs_both || !spec.policy_arns.is_empty()),
        ("ListRolePolicies", needs_both || !spec.inline_policy_names.is_empty()),
    ];
    if of("GetRole").next()? == &missing {
        return Some(no_role);
    }
    let Seen::Role { id, trust: policy } = of("GetRole").next()? else { return None };
    // Both lists are waited for, and then the first refusal ends the round: as "no role", or as nothing.
    if calls.iter().any(|call| call.action.starts_with("List") && call.ended.is_none()) {
        return None;
    }
    for (action, is_needed) in lists {
        match of(action).next()? {
            seen if *seen == missing => return Some(no_role),
            seen if *seen == denied && is_needed => return None,
            _ => {}
        }
    }
    match of("SimulatePrincipalPolicy").find(|seen| matches!(seen, Seen::Refused(_))) {
        Some(seen) => return (*seen == missing).then_some(no_role),
        None if of("SimulatePrincipalPolicy").count() == 0 && !spec.permissions.is_empty() => {
            return None;
        }
        None => {}
    }
    if calls.iter().any(|call| call.ended.is_none()) || seen(calls.last()?) == Some(&Seen::Error) {
        return None;
    }
    let [attached, inline] = lists.map(|(action, _)| match of(action).next() {
        Some(Seen::Texts(names)) => names.as_slice(),
        _ => &[],
    });
    // A version's text is read once, so a later round shows it by naming the version.
    let has_managed = of("GetPolicy").any(|seen| matches!(seen, Seen::Texts(_)))
        && of("GetPolicyVersion").all(|seen| matches!(seen, Seen::Texts(_)));
    let texts = of("GetRolePolicy").filter_map(|seen| {
        if let Seen::Texts(texts) = seen { texts.first().cloned() } else { None }
    });
    let texts = texts.chain(has_managed.then(|| grant(MANAGED_ACTION)));
    let documents: Vec<Document> = texts.filter_map(|text| Document::parse(&text).ok()).collect();
    let has_documents = spec.policy_documents.iter().all(|wanted| documents.contains(wanted));
    let is_allowed = of("SimulatePrincipalPolicy").all(|seen| *seen != Seen::Allowed(false));
    let reads = || of("GetRolePolicy").chain(of("GetPolicy"));
    let is_cut_short = !(spec.permissions.is_empty() && has_documents)
        && reads().count() < inline.len() + attached.len();
    let is_unread =
        !has_documents && reads().chain(of("GetPolicyVersion")).any(|seen| *seen == denied);
    let profile = of("GetInstanceProfile").next();
    if is_cut_short
        || is_unread
        || spec.instance_profile.is_some() && profile.is_none_or(|seen| *seen == denied)
    {
        return None;
    }
    let is_kept = |call: &&&Call| match seen(call) {
        Some(Seen::Error) => false,
        Some(Seen::Refused(_)) => call.action.starts_with("List"),
        _ => !call.action.starts_with("GetPolicy"),
    };
    let mut answers: Vec<&Seen> =
        calls.iter().filter(is_kept).filter_map(|call| seen(call)).collect();
    answers.sort();
    let admits_deployer = *policy == trust(true);
    let shows_everything = is_allowed
        && has_documents
        && spec.role_unique_id.as_ref().is_none_or(|wanted| wanted == id)
        && spec.inline_policy_names.iter().all(|name| inline.contains(name))
        && spec.policy_arns.iter().all(|arn| attached.contains(arn))
        && inline.len() + attached.len() >= spec.min_policies
        && profile.is_none_or(|seen| *seen == Seen::Texts(vec![id.clone()]))
        && spec
            .trust_policy
            .as_ref()
            .is_none_or(|wanted| Document::parse(policy).as_ref() == Ok(wanted))
        && spec.trusted_services.iter().all(|service| policy.contains(&service.to_string()))
        && (spec.trusted_principals.is_empty() || admits_deployer);
    Some(Round {
        role: Some((id, policy)),
        answers: (answers, has_managed),
        shows_everything,
        ..no_role
    })
}
