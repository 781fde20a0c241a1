//! Turns the settings of a pulumi-aws provider into iamready's.

use crate::pulumi::codec::name;
use crate::pulumi::marks::{unmark_json, wrap};
use crate::resource::{Attribute, Object, SETTINGS, Value};

/// What decides who the caller is. These are never taken from two places.
const IDENTITY: [&str; 9] = [
    "profile",
    "sharedConfigFiles",
    "sharedCredentialsFiles",
    "accessKey",
    "secretKey",
    "token",
    "assumeRole",
    "assumeRoles",
    "assumeRoleWithWebIdentity",
];

/// Settings that change neither the caller nor where its calls go. Any other that iamready lacks
/// is refused, since one that is new to us could.
const WITHOUT_BEARING: [&str; 17] = [
    "autoNaming",
    "defaultTags",
    "ignoreTags",
    "maxRetries",
    "pluginDownloadURL",
    "retryMode",
    "s3UsEast1RegionalEndpoint",
    "s3UsePathStyle",
    "skipCredentialsValidation",
    "skipGetEc2Platforms",
    "skipMetadataApiCheck",
    "skipRegionValidation",
    "skipRequestingAccountId",
    "tagPolicyCompliance",
    "tokenBucketRateLimiterCapacity",
    "userAgents",
    "version",
];

/// The AWS provider's other names for services in `endpoints`.
const SERVICE_ALIASES: [(&str, &str); 3] =
    [("cloudwatchlog", "logs"), ("cloudwatchlogs", "logs"), ("s3api", "s3")];

/// Those of a provider's settings that are set, and that may bear on the caller or on its calls.
pub fn bearing(mut settings: Object) -> Object {
    settings.retain(|key, value| {
        !is_unset(value) && !key.starts_with("__") && !WITHOUT_BEARING.contains(&key.as_str())
    });
    settings
}

/// `aws` with `own` laid over it, or the names of what cannot be carried over. Both have Pulumi's
/// names and marks, and so has the result.
pub fn carry_over(
    aws: Object,
    own: Object,
    has_https_variable: bool,
) -> Result<Object, Vec<String>> {
    let mut aws = bearing(aws);
    if own.keys().any(|key| IDENTITY.contains(&key.as_str())) {
        aws.retain(|key, _| !IDENTITY.contains(&key.as_str()));
    }
    if aws.get("stsRegion") == aws.get("region") {
        aws.remove("stsRegion");
    }
    // The AWS provider falls back on its HTTP proxy for HTTPS.
    if let Some(proxy) = aws.get("httpProxy").filter(|_| !has_https_variable).cloned() {
        aws.entry("httpsProxy".to_owned()).or_insert(proxy);
    }
    // Of the services that a gate does not ask, only SSO is called, and only for credentials.
    let may_use_sso = !aws.contains_key("accessKey") && !own.contains_key("accessKey");
    let (mut carried, mut refused) = (Object::new(), Vec::new());
    for (key, marked) in aws.into_iter().filter(|(key, _)| !own.contains_key(key)) {
        // Up to version 6, pulumi-aws took one role.
        let ours = if key == "assumeRole" { "assumeRoles" } else { &key };
        let mut is_secret = false;
        let value = unmark_json(marked.clone(), &mut is_secret);
        match SETTINGS.iter().find(|setting| name(setting.name) == ours) {
            Some(_) if carried.contains_key(ours) => refused.push("assumeRole".to_owned()),
            Some(setting) if setting.fields().is_empty() => drop(carried.insert(key, marked)),
            Some(setting) => {
                let blocks = blocks(setting, value, &mut |field| {
                    if key != "endpoints" || field == "sso" && may_use_sso {
                        refused.push(format!("{key}.{field}"));
                    }
                });
                carried.insert(ours.to_owned(), wrap(blocks, is_secret));
            }
            // A preview cannot tell yet whether it is set.
            None if value == Value::Unknown || value == Value::Bool(false) => {}
            None => refused.push(key),
        }
    }
    carried.extend(own);
    if refused.is_empty() { Ok(carried) } else { Err(refused) }
}

/// One block or a list of them, with only the fields that `setting` has. `lacks` is told the rest.
fn blocks(setting: &Attribute, value: Value, lacks: &mut dyn FnMut(&str)) -> Value {
    let fields = match value {
        Value::Map(fields) => fields,
        Value::List(items) => {
            // Tools for emulators write a block for each of some hundred services.
            let is_idle = |block: &Value| setting.name == "endpoints" && is_unset(block);
            let kept = items.into_iter().map(|item| blocks(setting, item, lacks));
            return Value::List(kept.filter(|block| !is_idle(block)).collect());
        }
        other => return other,
    };
    let mut kept = Object::new();
    let is_set = |(key, value): &(String, Value)| !key.starts_with("__") && !is_unset(value);
    for (key, value) in fields.into_iter().filter(is_set) {
        let alias = SERVICE_ALIASES.iter().find(|(alias, _)| *alias == key);
        let key = alias.map_or(key.as_str(), |(_, service)| service);
        if setting.fields().iter().any(|field| name(field.name) == key) {
            kept.insert(key.to_owned(), value);
        } else if value != Value::Unknown {
            lacks(key);
        }
    }
    Value::Map(kept)
}

fn is_unset(marked: &Value) -> bool {
    match unmark_json(marked.clone(), &mut false) {
        Value::Null => true,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(fields) => fields.values().all(is_unset),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn carried(aws: Json, own: Json) -> Result<Json, Vec<String>> {
        let (Value::Map(aws), Value::Map(own)) = (aws.into(), own.into()) else { unreachable!() };
        carry_over(aws, own, false).map(|settings| Json::from(&Value::Map(settings)))
    }

    #[test]
    fn what_iamready_has_is_carried_and_what_has_no_bearing_is_dropped() {
        let aws = json!({
            "region": "eu-west-1",
            "stsRegion": "eu-west-1",
            "profile": "123456789012",
            "useFipsEndpoint": "false",
            "insecure": "false",
            "token": "",
            "forbiddenAccountIds": "[]",
            "skipRegionValidation": "true",
            "version": "7.48.0",
            "__internal": {"name": "aws"},
            "assumeRole": r#"{"roleArn": "a", "policyArns": []}"#,
            "endpoints": [{"sts": "s", "cloudwatchlogs": "l", "rds": "r"}],
        });
        let expected = json!({
            "region": "eu-west-1",
            "profile": "123456789012",
            "useFipsEndpoint": "false",
            "assumeRoles": {"roleArn": "a"},
            "endpoints": [{"sts": "s", "logs": "l"}],
        });
        assert_eq!(carried(aws, json!({})), Ok(expected));
    }

    #[test]
    fn what_bears_on_identity_or_endpoints_and_cannot_be_carried_is_refused() {
        let refusals = [
            (json!({"insecure": "true"}), "insecure"),
            (json!({"region": "eu-west-1", "stsRegion": "us-east-1"}), "stsRegion"),
            (json!({"ec2MetadataServiceEndpoint": "e"}), "ec2MetadataServiceEndpoint"),
            (json!({"forbiddenAccountIds": ["1"]}), "forbiddenAccountIds"),
            (json!({"assumeRoles": [{"roleArn": "a", "policy": "p"}]}), "assumeRoles.policy"),
            (
                json!({"assumeRole": {"roleArn": "a"}, "assumeRoles": [{"roleArn": "b"}]}),
                "assumeRole",
            ),
            (json!({"endpoints": r#"[{"sso": "s"}]"#}), "endpoints.sso"),
            (json!({"settingOfALaterVersion": "x"}), "settingOfALaterVersion"),
        ];
        for (aws, name) in refusals {
            assert_eq!(carried(aws, json!({})), Err(vec![name.to_owned()]));
        }
    }

    #[test]
    fn an_emulators_endpoints_for_every_service_are_taken_with_static_keys() {
        let others = (0..300).map(|number| json!({format!("service{number}"): "e"}));
        let endpoints: Json = others.chain([json!({"sso": "e"}), json!({"iam": "e"})]).collect();
        let aws = json!({"accessKey": "k", "endpoints": endpoints.to_string()});
        let expected = json!({"accessKey": "k", "endpoints": [{"iam": "e"}]});
        assert_eq!(carried(aws, json!({})), Ok(expected));
    }

    #[test]
    fn the_http_proxy_also_carries_https_unless_that_has_its_own() {
        let https = |aws, own| carried(aws, own).unwrap()["httpsProxy"].clone();
        assert_eq!(https(json!({"httpProxy": "a"}), json!({})), "a");
        assert_eq!(https(json!({"httpProxy": "a", "httpsProxy": "b"}), json!({})), "b");
        assert_eq!(https(json!({"httpProxy": "a"}), json!({"httpsProxy": "c"})), "c");
        assert_eq!(https(json!({}), json!({"httpProxy": "c"})), Json::Null);
        let aws = Object::from([("httpProxy".to_owned(), Value::Text("a".to_owned()))]);
        assert_eq!(carry_over(aws.clone(), Object::new(), true), Ok(aws));
    }

    #[test]
    fn an_identity_of_iamreadys_own_replaces_the_whole_of_the_other() {
        let aws = json!({"region": "r", "accessKey": "k", "assumeRoles": [{"policy": "p"}]});
        let own = json!({"profile": "checker"});
        assert_eq!(carried(aws, own), Ok(json!({"region": "r", "profile": "checker"})));
        let aws = json!({"region": "r", "profile": "p"});
        assert_eq!(
            carried(aws, json!({"region": "o"})),
            Ok(json!({"region": "o", "profile": "p"}))
        );
    }

    #[test]
    fn a_secret_inside_a_block_keeps_the_setting_secret() {
        let secret = |value: Json| Json::from(&wrap(value.into(), true));
        let aws = json!({"assumeRoles": json!([{"roleArn": secret(json!("a"))}]).to_string()});
        let expected = json!({"assumeRoles": secret(json!([{"roleArn": "a"}]))});
        assert_eq!(carried(aws, json!({})), Ok(expected));
    }
}
