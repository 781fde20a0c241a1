//! Turns the provider's configuration into settings, or into every problem with it.

mod table;

use std::time::Duration;

pub use table::SETTINGS;

use super::Inputs;
use super::reader::{Field, Reader};
use super::redact::Redactor;
use super::spec::Defaults;
use crate::policy::is_account_id;
use crate::readiness::{
    AssumeRole, Failure, Secret, Settings, Spelling, Token, WebIdentity, parse_endpoint,
    parse_proxy,
};

pub struct Configuration {
    pub settings: Settings,
    pub defaults: Defaults,
    pub problems: Vec<Failure>,
}

/// What is wrong with the configuration already. An unknown or a missing role ARN is not, as
/// only a wait needs it, and a plan or a destroy must not fail for it.
pub fn validate_settings(inputs: &Inputs, spelling: Spelling) -> Vec<Failure> {
    Redactor::new(&[(inputs, SETTINGS)]).failures(read(inputs, spelling, false).problems)
}

/// With `for_wait`, whatever would leave the identity or an endpoint open is a problem too.
pub fn read(inputs: &Inputs, spelling: Spelling, for_wait: bool) -> Configuration {
    let reader = Reader::new(inputs, spelling);
    let field = |name| reader.field(name).unless_empty();
    let texts = |name| field(name).items().iter().filter_map(Field::text).collect();
    let proxy = |name| {
        field(name)
            .hidden()
            .parse("a proxy URL", |text| parse_proxy(text).map(|_| Secret::new(text)))
    };
    let mut settings = Settings {
        spelling,
        region: field("region").region(),
        profile: field("profile").text(),
        shared_config_files: texts("shared_config_files"),
        shared_credentials_files: texts("shared_credentials_files"),
        access_key: field("access_key").secret(),
        secret_key: field("secret_key").secret(),
        token: field("token").secret(),
        assume_roles: field("assume_role")
            .objects()
            .iter()
            .map(|block| assume_role(block, for_wait))
            .collect(),
        web_identity: field("assume_role_with_web_identity")
            .objects()
            .first()
            .and_then(|block| web_identity(block, for_wait)),
        http_proxy: proxy("http_proxy"),
        https_proxy: proxy("https_proxy"),
        no_proxy: reader.field("no_proxy").text(),
        custom_ca_bundle: field("custom_ca_bundle").text(),
        use_fips_endpoint: field("use_fips_endpoint").flag(),
        use_dualstack_endpoint: field("use_dualstack_endpoint").flag(),
        allowed_account_ids: field("allowed_account_ids")
            .items()
            .iter()
            .filter_map(|item| item.check("an account id", "it must be 12 digits", is_account_id))
            .collect(),
        ..Settings::default()
    };
    for block in field("endpoints").objects() {
        for service in table::ENDPOINTS {
            let url = block.get(service.name).unless_empty();
            let url =
                if url.text().is_some_and(|text| text.contains('@')) { url.hidden() } else { url };
            settings.endpoints.extend(
                url.parse("an endpoint URL", parse_endpoint)
                    .map(|url| (service.name.to_owned(), url)),
            );
        }
    }
    let [access_key, secret_key, token] = ["access_key", "secret_key", "token"].map(field);
    let is_keyed = access_key.is_set() || secret_key.is_set() || token.is_set();
    for (half, other) in [(&access_key, "secret_key"), (&secret_key, "access_key")] {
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
    if settings.access_key.is_some() && settings.web_identity.is_some() {
        access_key.refuse(format!(
            "It and {} are two identities. Set one.",
            spelling.of("assume_role_with_web_identity")
        ));
    }
    let built_in = Defaults::BUILT_IN;
    let defaults = Defaults {
        settle: field("default_settle").or(built_in.settle, Field::duration),
        timeout: field("default_timeout").or(built_in.timeout, Field::duration),
        mode: field("default_mode").or(built_in.mode, Field::mode),
        arrival_check: field("default_arrival_check")
            .or(built_in.arrival_check, Field::arrival_check),
    };
    for setting in SETTINGS.iter().filter(|setting| {
        for_wait && inputs.values.get(setting.name).is_some_and(|value| value.has_unknown())
    }) {
        field(setting.name)
            .refuse("It is still unknown as the wait starts. No default is used in its place.");
    }
    Configuration { settings, defaults, problems: reader.problems() }
}

fn role_arn(block: &Field<'_>, for_wait: bool) -> String {
    let field = block.get("role_arn").unless_empty();
    if for_wait && !field.is_set() {
        field.refuse(
            "It is empty as the wait starts. The base credentials are not used in its place.",
        );
    }
    field.role_arn().map(|arn| arn.to_string()).unwrap_or_default()
}

fn session_duration(block: &Field<'_>) -> Option<Duration> {
    let field = block.get("duration").unless_empty();
    let duration = field.duration()?;
    if !(900..=12 * 3600).contains(&duration.as_secs()) {
        field.refuse("STS issues sessions of 15m to 12h.");
    }
    Some(duration)
}

fn assume_role(block: &Field<'_>, for_wait: bool) -> AssumeRole {
    let field = |name| block.get(name).unless_empty();
    AssumeRole {
        role_arn: role_arn(block, for_wait),
        session_name: field("session_name").session_name(),
        external_id: field("external_id").external_id(),
        duration: session_duration(block),
        source_identity: field("source_identity").session_name(),
        tags: field("tags")
            .entries()
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value.text()?)))
            .collect(),
        transitive_tag_keys: field("transitive_tag_keys")
            .items()
            .iter()
            .filter_map(Field::text)
            .collect(),
        policy: None,
    }
}

fn web_identity(block: &Field<'_>, for_wait: bool) -> Option<WebIdentity> {
    let field = |name| block.get(name).unless_empty();
    let (given, file) = (field("web_identity_token"), field("web_identity_token_file"));
    if given.is_set() == file.is_set()
        && !given.is_unknown()
        && !file.is_unknown()
        && (for_wait || given.is_set())
    {
        given.refuse("Set either the token or its file.");
    }
    Some(WebIdentity {
        role_arn: role_arn(block, for_wait),
        session_name: field("session_name").session_name(),
        duration: session_duration(block),
        token: given.secret().map(Token::Given).or(file.text().map(Token::File))?,
    })
}
