//! Reads `permissions` into what is simulated.

use std::collections::BTreeMap;

use super::parse::refuse_repeated_keys;
use super::reader::Field;
use crate::policy::Arn;
use crate::readiness::Permission;

const MAX_PAIRS: usize = 200;

pub fn permissions(field: &Field<'_>) -> Vec<Permission> {
    let mut permissions = Vec::new();
    let mut pairs = 0;
    for entry in field.objects() {
        for effect in ["effect", "Effect"].map(|name| entry.get(name)) {
            if effect.text().is_some_and(|effect| !effect.eq_ignore_ascii_case("Allow")) {
                effect.refuse("It may only be `Allow`. The gate checks that each action is allowed, and cannot check that one is denied, so leave this entry out.");
            }
        }
        let listed = entry.get("actions").required();
        if listed.is_empty_list() {
            listed.refuse("It must name at least one action.");
        }
        let actions: Vec<String> = listed.each(|item| {
            item.check("an action", "write it like s3:GetObject, without wildcards", is_action)
        });
        let mut resources: Vec<String> = entry.get("resources").each(|item| {
            item.check("a resource", "it must be an ARN or *", |text| {
                text == "*" || Arn::parse(text).is_some() && !text.contains(char::is_control)
            })
        });
        resources.iter_mut().for_each(drop_secret_selectors);
        resources.sort();
        resources.dedup();
        if resources.is_empty() {
            resources.push("*".to_owned());
        }
        let context = context(&entry.get("context"));
        pairs += actions.len() * resources.len();
        // One simulation has one region, and takes `*` only on its own.
        let mut groups = BTreeMap::<_, Vec<String>>::new();
        for resource in &resources {
            groups
                .entry(Arn::parse(resource).map(|arn| arn.region))
                .or_default()
                .push(resource.clone());
        }
        for resources in groups.into_values().filter(|_| pairs <= MAX_PAIRS) {
            permissions.extend(actions.iter().map(|action| Permission {
                action: action.clone(),
                resources: resources.clone(),
                context: context.clone(),
            }));
        }
    }
    if pairs > MAX_PAIRS {
        field.refuse(format!(
            "It has {pairs} action and resource pairs, and the limit is {MAX_PAIRS}."
        ));
    }
    permissions
}

/// ECS and CodeBuild follow a secret's ARN with a JSON key and a version, as in
/// `…:secret:db-AbCdEf:password::`. Secrets Manager authorises the secret itself, and a secret's
/// name has no colon.
fn drop_secret_selectors(resource: &mut String) {
    let secret = Arn::parse(resource).filter(|arn| arn.service == "secretsmanager");
    let name = secret.and_then(|arn| arn.resource.strip_prefix("secret:"));
    if let Some((_, selectors)) = name.and_then(|name| name.split_once(':')) {
        resource.truncate(resource.len() - selectors.len() - 1);
    }
}

fn context(field: &Field<'_>) -> BTreeMap<String, Vec<String>> {
    let read = |(key, values): (&str, Field<'_>)| {
        if !(5..=256).contains(&key.len()) || !key.contains(':') || values.is_empty_list() {
            values.refuse(
                "Each key must be a condition key, such as aws:SourceVpc, with at least one value.",
            );
        }
        (key.to_owned(), values.required().each(|item| item.text()))
    };
    refuse_repeated_keys(field);
    field.entries().into_iter().map(read).collect()
}

/// The simulator does not expand a wildcard, so its answer would not be about each action.
fn is_action(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    text.len() <= 128
        && text.split_once(':').is_some_and(|(service, action)| is_word(service) && is_word(action))
}
