//! Turns the provider's configuration into settings, or into all that is wrong with it.
//!
//! A setting that has the AWS provider's name has its meaning, down to what an empty value does:
//! the same block must serve both providers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::reader::{Field, Reader};
use super::settings::{ENDPOINT_ALIASES, ENDPOINTS};
use super::{Defaults, Enforcement, Inputs, parse, secrets};
use crate::policy::{Partition, is_account_id};
use crate::readiness::{
    AssumeRole, ESSENTIAL_SERVICES, Ignored, Secret, SessionPolicies, Setting, Settings, Token,
    WebIdentity, parse_endpoint, parse_proxy,
};
use crate::wording::{Failure, Spelling};

pub struct Configuration {
    pub settings: Settings,
    pub defaults: Defaults,
    /// `None` if it is unset or not known.
    pub enforcement: Option<Enforcement>,
    pub failures: Vec<Failure>,
}

/// What is wrong with the configuration already. An unknown or a missing role ARN is not, as
/// only a wait needs it, and a plan or a destroy must not fail for it.
pub fn validate_settings(inputs: &Inputs, spelling: Spelling) -> Vec<Failure> {
    secrets::redactor(&Inputs::default(), inputs).failures(read(inputs, spelling, false).failures)
}

/// With `for_wait`, whatever would leave the identity or an endpoint open is refused too.
pub fn read(inputs: &Inputs, spelling: Spelling, for_wait: bool) -> Configuration {
    let reader = Reader::new(inputs, spelling);
    let field = |setting: Setting| reader.field(setting).unless_empty();
    let proxy = |setting: Setting| {
        let read = |text: &str| match text {
            "" => Ok(Secret::new(text)),
            _ => parse_proxy(text).map(|_| Secret::new(text)),
        };
        reader.field(setting).hidden().parse("a proxy URL", read)
    };
    let mut settings = Settings {
        names: Setting::ALL.iter().map(|setting| (*setting, spelling.of(*setting))).collect(),
        region: region(&field(Setting::Region)),
        sts_region: region(&field(Setting::StsRegion)),
        profile: field(Setting::Profile).text(),
        shared_config_files: texts(&field(Setting::SharedConfigFiles)),
        shared_credentials_files: texts(&field(Setting::SharedCredentialsFiles)),
        access_key: field(Setting::AccessKey).secret(),
        secret_key: field(Setting::SecretKey).secret(),
        token: field(Setting::Token).secret(),
        assume_roles: Vec::new(),
        web_identity: None,
        endpoints: endpoints(&field(Setting::Endpoints)),
        http_proxy: proxy(Setting::HttpProxy),
        https_proxy: proxy(Setting::HttpsProxy),
        no_proxy: field(Setting::NoProxy).text(),
        custom_ca_bundle: field(Setting::CustomCaBundle).text(),
        use_fips_endpoint: field(Setting::UseFipsEndpoint).flag() == Some(true),
        use_dualstack_endpoint: field(Setting::UseDualstackEndpoint).flag() == Some(true),
        allowed_account_ids: texts(&field(Setting::AllowedAccountIds)),
        forbidden_account_ids: texts(&field(Setting::ForbiddenAccountIds)),
        ignored: Vec::new(),
    };
    match &field(Setting::AssumeRole).objects()[..] {
        [only] if !has(only, "role_arn") => settings.ignored.push(Ignored::AssumeRole),
        chain => settings.assume_roles.extend(chain.iter().map(|it| assume_role(it, for_wait))),
    }
    let identity = field(Setting::WebIdentity).objects().into_iter().next();
    match identity.filter(|block| !is_blank(block)) {
        Some(_) if settings.access_key.is_some() => settings.ignored.push(Ignored::WebIdentity),
        block => settings.web_identity = block.map(|block| web_identity(&block, for_wait)),
    }
    for (setting, ids) in [
        (Setting::AllowedAccountIds, &settings.allowed_account_ids),
        (Setting::ForbiddenAccountIds, &settings.forbidden_account_ids),
    ] {
        if !ids.iter().all(|id| is_account_id(id)) {
            settings.ignored.push(Ignored::AccountId(setting));
        }
    }
    let [access_key, secret_key, token] =
        [Setting::AccessKey, Setting::SecretKey, Setting::Token].map(field);
    let is_keyed = access_key.is_set() || secret_key.is_set() || token.is_set();
    for (half, other) in [(&access_key, Setting::SecretKey), (&secret_key, Setting::AccessKey)] {
        if is_keyed
            && !half.is_set()
            && [&access_key, &secret_key, &token].iter().all(|key| !key.is_unknown())
        {
            half.refuse(format!(
                "It must be set together with {}. Other credentials are not tried in its place.",
                spelling.of(other)
            ));
        }
    }
    let built_in = Defaults::BUILT_IN;
    let defaults = Defaults {
        settle: field(Setting::DefaultSettle).or(built_in.settle, parse::duration),
        timeout: field(Setting::DefaultTimeout).or(built_in.timeout, parse::duration),
        mode: field(Setting::DefaultMode).or(built_in.mode, Field::choice),
        arrival_check: field(Setting::DefaultArrivalCheck)
            .or(built_in.arrival_check, Field::choice),
    };
    let enforcement = field(Setting::Enforcement).choice();
    for setting in Setting::ALL.iter().filter(|setting| for_wait && !reader.is_known(**setting)) {
        field(*setting)
            .refuse("It is still unknown as the wait starts. No default is used in its place.");
    }
    Configuration { settings, defaults, enforcement, failures: reader.failures() }
}

fn has(block: &Field<'_>, name: &str) -> bool {
    block.get(name).unless_empty().is_set()
}

fn is_blank(block: &Field<'_>) -> bool {
    block.object().is_some_and(|fields| {
        fields.keys().all(|name| !has(block, name) || block.get(name).is_empty_list())
    })
}

/// The entries of a list that are neither null nor empty.
fn texts(list: &Field<'_>) -> Vec<String> {
    list.present_items().into_iter().filter_map(|(_, item)| item.unless_empty().text()).collect()
}

/// `aws-global` and its like stand for the region that hosts a partition's global services.
fn region(field: &Field<'_>) -> Option<String> {
    let text = field.text()?;
    let global = text.strip_suffix("-global").and_then(Partition::named);
    global.map(|partition| partition.iam_region.to_owned()).or_else(|| parse::region(field))
}

/// A service has the first URL that is given for it, and its own name comes before its aliases.
fn endpoints(blocks: &Field<'_>) -> BTreeMap<String, Result<String, String>> {
    let mut endpoints = BTreeMap::new();
    for block in blocks.objects() {
        for key in ENDPOINTS.iter().map(|endpoint| endpoint.name) {
            let alias = ENDPOINT_ALIASES.iter().find(|(alias, _)| *alias == key);
            let service = alias.map_or(key, |(_, service)| service);
            let url = block.get(key).unless_empty();
            let Some(text) = url.text() else { continue };
            if ESSENTIAL_SERVICES.contains(&service) {
                let url = if text.contains('@') { url.hidden() } else { url };
                url.parse("an endpoint URL", parse_endpoint);
            }
            endpoints.entry(service.to_owned()).or_insert_with(|| parse_endpoint(&text));
        }
    }
    endpoints
}

fn role_arn(block: &Field<'_>, for_wait: bool) -> String {
    let field = block.get("role_arn").unless_empty();
    if for_wait && !field.is_set() {
        field.refuse(
            "It is empty as the wait starts. The base credentials are not used in its place.",
        );
    }
    parse::role_arn(&field).map(|arn| arn.to_string()).unwrap_or_default()
}

fn session_duration(block: &Field<'_>) -> Option<Duration> {
    let field = block.get("duration").unless_empty();
    let duration = parse::duration(&field)?;
    if !(900..=12 * 3600).contains(&duration.as_secs()) {
        field.refuse("STS issues sessions of 15m to 12h.");
    }
    Some(duration)
}

fn assume_role(block: &Field<'_>, for_wait: bool) -> AssumeRole {
    let field = |name| block.get(name).unless_empty();
    AssumeRole {
        role_arn: role_arn(block, for_wait),
        session_name: parse::session_name(&field("session_name")),
        external_id: parse::external_id(field("external_id")),
        duration: session_duration(block),
        source_identity: parse::session_name(&field("source_identity")),
        tags: field("tags")
            .entries()
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value.text()?)))
            .collect(),
        transitive_tag_keys: texts(&field("transitive_tag_keys")),
        policies: session_policies(block),
    }
}

fn web_identity(block: &Field<'_>, for_wait: bool) -> WebIdentity {
    let field = |name| block.get(name).unless_empty();
    let given = field("web_identity_token");
    let token = match (given.secret(), field("web_identity_token_file").text()) {
        (Some(token), file) => {
            if file.is_some() {
                given.refuse("Set either the token or its file.");
            }
            Token::Given(token)
        }
        (None, file) => file.map_or(Token::FromEnvironment, Token::File),
    };
    WebIdentity {
        role_arn: role_arn(block, for_wait),
        session_name: parse::session_name(&field("session_name")),
        duration: session_duration(block),
        policies: session_policies(block),
        token,
    }
}

/// STS judges these, and says what is wrong with one.
fn session_policies(block: &Field<'_>) -> SessionPolicies {
    let field = |name| block.get(name).unless_empty();
    SessionPolicies { document: field("policy").text(), arns: texts(&field("policy_arns")) }
}
