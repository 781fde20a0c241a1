//! Reads one value of each type that inputs and settings have, or says what is wrong with it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::reader::{Field, MAX_ENTRIES};
use crate::policy::{
    Document, IamArn, Key, ParseError, Principal, is_iam_name, is_region, is_unique_id,
};
use crate::readiness::{Input, Secret, Target, parse_duration};
use crate::wording::Spelling;

const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);
const MAX_REGIONS: usize = 40;

/// Only the command line takes a bare name, or a session's ARN as AWS's errors have it.
pub fn role(field: Option<Field<'_>>) -> Target {
    let role = field.and_then(|field| match field.spelling() {
        Spelling::Cli => field.parse("a name or an ARN", |text| match Principal::parse(text) {
            Some(Principal::Session { role, .. }) => Ok(Target::Session(role)),
            _ => target(text, "role", 64),
        }),
        Spelling::Terraform | Spelling::Pulumi => role_arn(&field).map(Target::Arn),
    });
    role.unwrap_or(Target::Name(String::new()))
}

pub fn role_arn(field: &Field<'_>) -> Option<IamArn> {
    field.parse("a role ARN", |text| IamArn::parse(text, "role"))
}

pub fn unique_id(field: &Field<'_>) -> Option<String> {
    field.check("a role's unique id", "that is AROA followed by capitals and digits", |text| {
        is_unique_id(text, "AROA")
    })
}

pub fn instance_profile(field: &Field<'_>) -> Option<Target> {
    field.parse("a name or an ARN", |text| target(text, "instance-profile", 128))
}

fn target(text: &str, kind: &'static str, longest: usize) -> Result<Target, ParseError> {
    match is_iam_name(text, longest) {
        true => Ok(Target::Name(text.to_owned())),
        false => IamArn::parse(text, kind).map(Target::Arn),
    }
}

pub fn service(field: &Field<'_>) -> Option<Principal> {
    let others = field.spelling().of(Input::TrustedPrincipals);
    field.parse("a service principal", |text| {
        Principal::service(text).ok_or(format!(
            "write it like ecs-tasks.amazonaws.com, and put anything else in {others}"
        ))
    })
}

pub fn principal(field: &Field<'_>) -> Option<Principal> {
    let services = field.spelling().of(Input::TrustedServices);
    field.parse("an account id, an IAM ARN or an identity provider", |text| {
        Principal::parse(text)
            .ok_or(format!("wildcards are not taken, and services go in {services}"))
    })
}

pub fn trust_context(field: &Field<'_>) -> BTreeMap<String, Vec<String>> {
    let read = |(key, values): (&str, Field<'_>)| {
        if key.is_empty() || values.is_empty_list() {
            values.refuse(
                "Each key must be a condition key, such as aws:SourceArn, with at least one value.",
            );
        }
        (key.to_owned(), values.required().each(Field::text))
    };
    refuse_repeated_keys(field);
    field.entries().into_iter().map(read).collect()
}

/// IAM ignores a condition key's letter case, and refuses a request that has one key twice.
pub fn refuse_repeated_keys(context: &Field<'_>) {
    let mut seen = BTreeSet::new();
    for (key, values) in context.entries() {
        if !seen.insert(Key::new(key)) {
            values.refuse("Two keys differ only in letter case, which IAM ignores. Give all the values under one.");
        }
    }
}

pub fn trust_action(field: &Field<'_>) -> Option<String> {
    field.check("an STS action", "write it like sts:TagSession, without wildcards", |text| {
        text.split_once(':').is_some_and(|(service, name)| {
            service.eq_ignore_ascii_case("sts")
                && !name.is_empty()
                && name.bytes().all(|b| b.is_ascii_alphabetic())
        })
    })
}

pub fn count(field: &Field<'_>) -> Option<usize> {
    field.parse("a usable count", |text| {
        let count = text.parse().ok().filter(|count| *count <= MAX_ENTRIES);
        count.ok_or(format!("it must be a whole number from 0 to {MAX_ENTRIES}"))
    })
}

pub fn policy_arn(field: &Field<'_>) -> Option<String> {
    field.parse("a policy ARN", |text| IamArn::parse(text, "policy").map(|_| text.to_owned()))
}

pub fn policy_name(field: &Field<'_>) -> Option<String> {
    field.check("a policy name", "it must be 1 to 128 letters, digits or _+=,.@-", |text| {
        is_iam_name(text, 128)
    })
}

pub fn trust_policy(field: &Field<'_>) -> Option<Document> {
    field.parse("a trust policy", |text| document(text, true, "a statement has no Principal"))
}

pub fn policy_document(field: &Field<'_>) -> Option<Document> {
    let otherwise = "a statement has a Principal, which only trust and resource policies do";
    field.parse("a policy document", |text| document(text, false, otherwise))
}

/// Why a resource's document cannot be judged. IAM has the last word on it, so it is not refused.
pub fn unjudgeable(field: &Field<'_>) -> Option<ParseError> {
    Document::unjudgeable(&field.is_text().then(|| field.text())??)
}

/// A trust policy has a principal in every statement, and a role's own policy in none.
fn document(text: &str, is_trust: bool, otherwise: &str) -> Result<Document, ParseError> {
    let document = Document::parse(text)?;
    let fits = document.statements().all(|statement| statement.has_principal() == is_trust);
    if fits { Ok(document) } else { Err(otherwise.into()) }
}

pub fn regions(field: &Field<'_>) -> BTreeSet<String> {
    field.items_up_to(MAX_REGIONS).iter().filter_map(region).collect()
}

pub fn region(field: &Field<'_>) -> Option<String> {
    field.check("a region", "write it like eu-west-1", is_region)
}

pub fn session_name(field: &Field<'_>) -> Option<String> {
    let rule = "it must be 2 to 64 letters, digits or _+=,.@-";
    field.check("a name that STS accepts", rule, |text| text.len() >= 2 && is_iam_name(text, 64))
}

pub fn external_id(field: Field<'_>) -> Option<Secret> {
    let rule = "it must be 2 to 1224 letters, digits or _+=,.@:/-";
    let is_valid =
        |text: &str| text.len() >= 2 && is_iam_name(&text.replace([':', '/'], "-"), 1224);
    field.hidden().check("an external id", rule, is_valid).map(Secret::new)
}

pub fn duration(field: &Field<'_>) -> Option<Duration> {
    field.parse("a usable duration", |text| match parse_duration(text) {
        Some(duration) if duration > MAX_DURATION => Err("the limit is 24 h"),
        duration => duration.ok_or("write it like 30s, 2m or 1h30m"),
    })
}
