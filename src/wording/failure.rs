//! Words each way in which a wait can fail.

use std::time::Duration;

use super::fault::{need_for_iam, no_usable_answer};
use super::{Failure, Line, Problem, Voice};
use super::{checks, runs};
use crate::policy::{list, quote};
use crate::readiness::probe::Probe;
use crate::readiness::{
    Caller, Cause, Ending, Evidence, Input, Queued, Setting, Trouble, Verdict, show_duration,
};

/// More problems than this are counted, not described.
const MAX_DESCRIBED: usize = 8;

pub fn failure(voice: Voice<'_>, ending: &Ending, cause: &Cause) -> Failure {
    let told = |problems: &[&Problem]| {
        let summary = problems.first().map_or("The role is not ready", |problem| &problem.headline);
        Failure::new(cause.kind(), summary, describe(problems) + &who_asked(voice, ending))
    };
    let home = quote(&ending.home.region);
    match cause {
        Cause::OneStsEndpoint => {
            let (region, regions) = (voice.name(Setting::Region), voice.name(Input::Regions));
            let sts = voice.spelling().endpoint("sts");
            let detail = format!(
                "A configured STS endpoint serves one region, so any other would go unchecked. Name in {regions} only the provider's {region}, which is {home}, or unset {sts} and the variables and profile keys that set it."
            );
            Failure::new(cause.kind(), "Several regions with one STS endpoint", detail)
                .on(Input::Regions)
        }
        Cause::OtherPartition { of_role, of_region } => {
            let detail = format!(
                "The role is in {}, and the region {home} is in `{of_region}`. Set {} to a region of the role's partition.{}",
                quote(of_role),
                voice.name(Setting::Region),
                voice.nothing_inherited()
            );
            Failure::new(
                cause.kind(),
                "The role and the region are in different partitions",
                detail,
            )
            .on(Input::RoleArn)
        }
        Cause::AccountNotAllowed(caller) => told(&[&account_not_allowed(voice, ending, caller)]),
        Cause::RoleInOtherAccount(caller) => told(&[&role_in_other_account(voice, caller)]),
        Cause::CallerCannotAssume => told(&[&caller_cannot_assume(voice)]),
        Cause::NeitherIamNorTrial(trouble) => told(&[&neither_iam_nor_trial(trouble)]),
        Cause::Queued(queued) => told(&[&in_the_queue(voice, *queued)]).on(Input::Timeout),
        Cause::NoUsableAnswer(trouble) => told(&[&no_usable_answer(voice, trouble)]),
        Cause::Silence { service, url } => told(&[&silence(voice, ending, service, url)]),
        Cause::ProbeProvesNothing(probe) => {
            told(&[&proves_nothing(voice, probe)]).on(Input::Permissions)
        }
        Cause::Unsettled(quiet) => told(&[&unsettled(voice, *quiet)]).on(Input::Timeout),
        Cause::Contradicted | Cause::Unmet | Cause::RunUnanswered => {
            let of_iam = ending.judgement.iter().flat_map(|judgement| &judgement.checks);
            let of_iam = of_iam.map(|check| checks::line(voice, check));
            let mut open: Vec<Line> = of_iam.chain(runs::to_blame(voice, ending)).collect();
            open.retain(|line| line.verdict.is_unmet());
            open.sort_by_key(|line| line.verdict == Verdict::Pending);
            let problems: Vec<_> = open.iter().filter_map(|line| line.words.problem()).collect();
            Failure { attribute: open.first().map(|line| line.input.into()), ..told(&problems) }
        }
    }
}

fn account_not_allowed(voice: Voice<'_>, ending: &Ending, caller: &Caller) -> Problem {
    Problem {
        headline: "The caller's account is not allowed".to_owned(),
        expected: format!(
            "an account in {}: {}",
            voice.name(Setting::AllowedAccountIds),
            list(&ending.home.allowed_accounts)
        ),
        seen: format!("a caller in account {}", quote(&caller.account)),
        advice: format!("Use credentials for an allowed account.{}", voice.nothing_inherited()),
    }
}

fn role_in_other_account(voice: Voice<'_>, caller: &Caller) -> Problem {
    Problem {
        headline: "IAM cannot be read for a role in another account".to_owned(),
        expected: format!(
            "a caller in account {}{}",
            voice.list(Input::RoleArn, voice.spec.role.arn().map(|arn| &arn.account)),
            need_for_iam(voice)
        ),
        seen: format!("a caller in account {}", quote(&caller.account)),
        advice: format!(
            "Use credentials in the role's account, or name only what STS can verify.{}",
            voice.nothing_inherited()
        ),
    }
}

fn caller_cannot_assume(voice: Voice<'_>) -> Problem {
    let evidence = voice.spec.min_evidence.max(Evidence::Assumed).name();
    Problem {
        headline: format!("The evidence `{evidence}` is out of reach"),
        expected: "a caller that can assume roles".to_owned(),
        seen: "a root or federated user, which cannot".to_owned(),
        advice: "Use the credentials of an IAM user or role.".to_owned(),
    }
}

fn neither_iam_nor_trial(Trouble { action, fault, .. }: &Trouble) -> Problem {
    Problem {
        headline: "The caller can neither read the role nor assume it".to_owned(),
        expected: format!(
            "an answer to `{action}`, as a root or federated user cannot assume roles"
        ),
        seen: fault.to_string(),
        advice: "Use the credentials of an IAM user or role.".to_owned(),
    }
}

fn in_the_queue(voice: Voice<'_>, Queued { service, time }: Queued) -> Problem {
    let (service, timeout) = (service.to_ascii_uppercase(), voice.name(Input::Timeout));
    let fewer = voice.spelling().pick(
        "run fewer gates at once (`-parallelism`)",
        "run fewer gates at once (`--parallel`)",
        "name less",
    );
    Problem {
        headline: format!("The time ran out in iamready's own queue for {service}"),
        expected: format!("a turn for every call within {}", show_duration(voice.spec.timeout)),
        seen: format!(
            "calls that waited {} for their turn, and nothing wrong with the role",
            show_duration(time)
        ),
        advice: format!(
            "Raise {timeout}, or {fewer}. iamready keeps its calls below the quota of {service}, and slows down further when AWS throttles."
        ),
    }
}

fn silence(voice: Voice<'_>, ending: &Ending, service: &str, url: &str) -> Problem {
    let or_else = if ending.caller.is_none() { ", or from the source of credentials" } else { "" };
    Problem {
        headline: format!("No answer from {} in time", service.to_ascii_uppercase()),
        expected: format!("an answer within {}", show_duration(voice.spec.timeout)),
        seen: format!("no answer from {}{or_else}", quote(url)),
        advice: format!(
            "Check the route to that address, or raise {}.",
            voice.name(Input::Timeout)
        ),
    }
}

fn proves_nothing(voice: Voice<'_>, probe: &Probe) -> Problem {
    Problem {
        headline: "The evidence `exercised` is out of reach".to_owned(),
        expected: format!("{} to be denied to a session that allows nothing", voice.probe(probe)),
        seen: "the answer that would count as authorised".to_owned(),
        advice: format!(
            "On this endpoint that probe proves nothing. Leave it out of {}, or lower {}.",
            voice.name(Input::Permissions),
            voice.name(Input::MinEvidence)
        ),
    }
}

fn unsettled(voice: Voice<'_>, quiet: Duration) -> Problem {
    Problem {
        headline: "The role has not settled".to_owned(),
        expected: format!("nothing to change for {}", show_duration(voice.spec.settle)),
        seen: format!(
            "everything is there, but the last change was {} before the end",
            show_duration(quiet)
        ),
        advice: format!(
            "Raise {}, and make the gate depend on whatever is still writing to the role.",
            voice.name(Input::Timeout)
        ),
    }
}

fn describe(problems: &[&Problem]) -> String {
    let mut detail = String::new();
    for (index, problem) in problems.iter().take(MAX_DESCRIBED).enumerate() {
        let Problem { headline, expected, seen, advice } = problem;
        if index > 0 {
            detail += &format!("Also: {headline}\n");
        }
        detail += &format!("Expected: {expected}\nLast seen: {seen}\nWhat to do: {advice}\n\n");
    }
    if problems.len() > MAX_DESCRIBED {
        detail += &format!("And {} more.\n\n", problems.len() - MAX_DESCRIBED);
    }
    detail
}

fn who_asked(voice: Voice<'_>, ending: &Ending) -> String {
    let caller = ending.caller.as_ref();
    let who = caller.map_or("an unidentified caller".to_owned(), |caller| quote(&caller.arn));
    let until = match ending.waited >= voice.spec.timeout {
        true => format!(", until {}", voice.name(Input::Timeout)),
        false => String::new(),
    };
    format!(
        "Asked about {} for {}{until}, as {who} with credentials from {}.",
        voice.quote(Input::RoleArn, &ending.role_arn),
        show_duration(ending.waited.min(voice.spec.timeout)),
        ending.home.credentials
    )
}
