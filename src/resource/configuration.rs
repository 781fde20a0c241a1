//! Turns the provider's configuration into settings, or into all that is wrong with it.

use std::time::Duration;

use super::reader::{Field, Reader};
use super::settings::ENDPOINTS;
use super::{Defaults, Enforcement, Inputs, parse, secrets};
use crate::policy::is_account_id;
use crate::readiness::{
    AssumeRole, Secret, Setting, Settings, Token, WebIdentity, parse_endpoint, parse_proxy,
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
    let texts = |name| field(name).each(Field::text);
    let proxy = |name| {
        field(name)
            .hidden()
            .parse("a proxy URL", |text| parse_proxy(text).map(|_| Secret::new(text)))
    };
    let mut settings = Settings {
        names: Setting::ALL.iter().map(|setting| (*setting, spelling.of(*setting))).collect(),
        region: parse::region(&field(Setting::Region)),
        profile: field(Setting::Profile).text(),
        shared_config_files: texts(Setting::SharedConfigFiles),
        shared_credentials_files: texts(Setting::SharedCredentialsFiles),
        access_key: field(Setting::AccessKey).secret(),
        secret_key: field(Setting::SecretKey).secret(),
        token: field(Setting::Token).secret(),
        assume_roles: field(Setting::AssumeRole)
            .objects()
            .iter()
            .map(|block| assume_role(block, for_wait))
            .collect(),
        web_identity: field(Setting::WebIdentity)
            .objects()
            .first()
            .and_then(|block| web_identity(block, for_wait)),
        http_proxy: proxy(Setting::HttpProxy),
        https_proxy: proxy(Setting::HttpsProxy),
        no_proxy: reader.field(Setting::NoProxy).text(),
        custom_ca_bundle: field(Setting::CustomCaBundle).text(),
        use_fips_endpoint: parse::flag(&field(Setting::UseFipsEndpoint)),
        use_dualstack_endpoint: parse::flag(&field(Setting::UseDualstackEndpoint)),
        allowed_account_ids: field(Setting::AllowedAccountIds)
            .each(|item| item.check("an account id", "it must be 12 digits", is_account_id)),
        endpoints: Default::default(),
    };
    for block in field(Setting::Endpoints).objects() {
        for service in ENDPOINTS {
            let url = block.get(service.name).unless_empty();
            let url =
                if url.text().is_some_and(|text| text.contains('@')) { url.hidden() } else { url };
            settings.endpoints.extend(
                url.parse("an endpoint URL", parse_endpoint)
                    .map(|url| (service.name.to_owned(), url)),
            );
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
    if settings.access_key.is_some() && settings.web_identity.is_some() {
        access_key.refuse(format!(
            "It and {} are two identities. Set one.",
            spelling.of(Setting::WebIdentity)
        ));
    }
    let built_in = Defaults::BUILT_IN;
    let defaults = Defaults {
        settle: field(Setting::DefaultSettle).or(built_in.settle, parse::duration),
        timeout: field(Setting::DefaultTimeout).or(built_in.timeout, parse::duration),
        mode: field(Setting::DefaultMode).or(built_in.mode, parse::mode),
        arrival_check: field(Setting::DefaultArrivalCheck)
            .or(built_in.arrival_check, parse::arrival_check),
    };
    let enforcement = field(Setting::Enforcement).choice(&Enforcement::NAMES, &Enforcement::ALL);
    for setting in Setting::ALL.iter().filter(|setting| for_wait && !reader.is_known(**setting)) {
        field(*setting)
            .refuse("It is still unknown as the wait starts. No default is used in its place.");
    }
    Configuration { settings, defaults, enforcement, failures: reader.failures() }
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
        transitive_tag_keys: field("transitive_tag_keys").each(Field::text),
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
        session_name: parse::session_name(&field("session_name")),
        duration: session_duration(block),
        token: given.secret().map(Token::Given).or(file.text().map(Token::File))?,
    })
}
