//! Words each way in which a wait can fail.

use std::time::Duration;

use super::fault::{need_for_iam, no_usable_answer};
use super::runs;
use crate::policy::{list, quote};
use crate::readiness::{
    Caller, Cause, Check, Ending, Evidence, Failure, Problem, Spec, Verdict, show_duration,
};

/// More problems than this are counted, not described.
const MAX_DESCRIBED: usize = 8;

pub fn failure(spec: &Spec, ending: &Ending, cause: &Cause) -> Failure {
    let name = |attribute| spec.spelling.of(attribute);
    let told = |problems: &[&Problem]| {
        let summary = problems.first().map_or("The role is not ready", |problem| &problem.headline);
        Failure::new(cause.kind(), summary, describe(problems) + &who_asked(spec, ending))
    };
    let home = quote(&ending.home.region);
    match cause {
        Cause::OneStsEndpoint => {
            let [region, regions, sts] = ["region", "regions", "endpoints.sts"].map(name);
            let detail = format!(
                "A configured STS endpoint serves one region, so any other would go unchecked. Name in {regions} only the provider's {region}, which is {home}, or unset {sts} and the variables and profile keys that set it."
            );
            Failure::new(cause.kind(), "Several regions with one STS endpoint", detail)
                .on("regions")
        }
        Cause::OtherPartition { of_role, of_region } => {
            let detail = format!(
                "The role is in {}, and the region {home} is in `{of_region}`. Set {} to a region of the role's partition.{}",
                quote(of_role),
                name("region"),
                spec.spelling.nothing_inherited()
            );
            Failure::new(
                cause.kind(),
                "The role and the region are in different partitions",
                detail,
            )
            .on("role_arn")
        }
        Cause::AccountNotAllowed(caller) => told(&[&account_not_allowed(spec, ending, caller)]),
        Cause::RoleInOtherAccount(caller) => told(&[&role_in_other_account(spec, caller)]),
        Cause::CallerCannotAssume => told(&[&caller_cannot_assume(spec)]),
        Cause::NoUsableAnswer(trouble) => told(&[&no_usable_answer(spec, trouble)]),
        Cause::Silence { service, url } => told(&[&silence(spec, ending, service, url)]),
        Cause::ProbeProvesNothing(probe) => told(&[&proves_nothing(spec, probe)]).on("permissions"),
        Cause::Unsettled(quiet) => told(&[&unsettled(spec, *quiet)]).on("timeout"),
        Cause::Contradicted | Cause::Unmet | Cause::RunUnanswered => {
            let of_iam = ending.judgement.iter().flat_map(|judgement| judgement.checks.clone());
            let mut open: Vec<Check> = of_iam.chain(runs::to_blame(spec, ending)).collect();
            open.retain(|check| check.verdict.problem().is_some());
            open.sort_by_key(|check| matches!(check.verdict, Verdict::Pending(_)));
            let problems: Vec<_> =
                open.iter().filter_map(|check| check.verdict.problem()).collect();
            Failure { attribute: open.first().map(|check| check.attribute), ..told(&problems) }
        }
    }
}

fn account_not_allowed(spec: &Spec, ending: &Ending, caller: &Caller) -> Problem {
    Problem {
        headline: "The caller's account is not allowed".to_owned(),
        expected: format!(
            "an account in {}: {}",
            spec.spelling.of("allowed_account_ids"),
            list(&ending.home.allowed_accounts)
        ),
        seen: format!("a caller in account {}", quote(&caller.account)),
        advice: format!(
            "Use credentials for an allowed account.{}",
            spec.spelling.nothing_inherited()
        ),
    }
}

fn role_in_other_account(spec: &Spec, caller: &Caller) -> Problem {
    Problem {
        headline: "IAM cannot be read for a role in another account".to_owned(),
        expected: format!(
            "a caller in account {}{}",
            list(spec.role.arn().map(|arn| &arn.account)),
            need_for_iam(spec)
        ),
        seen: format!("a caller in account {}", quote(&caller.account)),
        advice: format!(
            "Use credentials in the role's account, or name only what STS can verify.{}",
            spec.spelling.nothing_inherited()
        ),
    }
}

fn caller_cannot_assume(spec: &Spec) -> Problem {
    let evidence = spec.min_evidence.max(Evidence::Assumed).name();
    Problem {
        headline: format!("The evidence `{evidence}` is out of reach"),
        expected: "a caller that can assume roles".to_owned(),
        seen: "a root or federated user, which cannot".to_owned(),
        advice: "Use the credentials of an IAM user or role.".to_owned(),
    }
}

fn silence(spec: &Spec, ending: &Ending, service: &str, url: &str) -> Problem {
    let or_else = if ending.caller.is_none() { ", or from the source of credentials" } else { "" };
    Problem {
        headline: format!("No answer from {} in time", service.to_ascii_uppercase()),
        expected: format!("an answer within {}", show_duration(spec.timeout)),
        seen: format!("no answer from {}{or_else}", quote(url)),
        advice: format!(
            "Check the route to that address, or raise {}.",
            spec.spelling.of("timeout")
        ),
    }
}

fn proves_nothing(spec: &Spec, probe: &str) -> Problem {
    Problem {
        headline: "The evidence `exercised` is out of reach".to_owned(),
        expected: format!("{probe} to be denied to a session that allows nothing"),
        seen: "the answer that would count as authorised".to_owned(),
        advice: format!(
            "On this endpoint that probe proves nothing. Leave it out of {}, or lower {}.",
            spec.spelling.of("permissions"),
            spec.spelling.of("min_evidence")
        ),
    }
}

fn unsettled(spec: &Spec, quiet: Duration) -> Problem {
    Problem {
        headline: "The role has not settled".to_owned(),
        expected: format!("nothing to change for {}", show_duration(spec.settle)),
        seen: format!(
            "everything is there, but the last change was {} before the end",
            show_duration(quiet)
        ),
        advice: format!(
            "Raise {}, and make the gate depend on whatever is still writing to the role.",
            spec.spelling.of("timeout")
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

fn who_asked(spec: &Spec, ending: &Ending) -> String {
    let caller = ending.caller.as_ref();
    let who = caller.map_or("an unidentified caller".to_owned(), |caller| quote(&caller.arn));
    let until = match ending.waited >= spec.timeout {
        true => format!(", until {}", spec.spelling.of("timeout")),
        false => String::new(),
    };
    format!(
        "Asked about {} for {}{until}, as {who} with credentials from {}.",
        quote(&ending.role_arn),
        show_duration(ending.waited.min(spec.timeout)),
        ending.home.credentials
    )
}
