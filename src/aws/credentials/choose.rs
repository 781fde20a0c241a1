//! Picks the one source of credentials. Half a source is an error, never a step to the next.

use super::profile;
use super::source::{Origin, Source};
use crate::aws::environment::{Environment, variable};
use crate::policy::quote;
use crate::readiness::{Secret, Token, WebIdentity};

const RELATIVE_URI: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
const FULL_URI: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

pub fn origin(environment: &Environment) -> Result<Origin, String> {
    first(environment).map_err(|why| format!("{why}. No other credentials are tried."))
}

fn first(environment: &Environment) -> Result<Origin, String> {
    let Environment { settings, profiles } = environment;
    let setting = |name| settings.spelling.of(name);
    if let Some(role) = &settings.web_identity {
        return Ok(
            Source::WebIdentity(role.clone()).described(setting("assume_role_with_web_identity"))
        );
    }
    if let (Some(id), Some(secret)) = (&settings.access_key, &settings.secret_key) {
        let keys =
            Source::keys(id.expose(), secret.expose(), settings.token.as_ref().map(Secret::expose));
        return Ok(keys.described(format!("the provider's {}", setting("access_key"))));
    }
    let name = profiles.selected_profile();
    let no_credentials = || format!("The profile {} holds no credentials", quote(name));
    if settings.profile.is_some() {
        return profile::origin(profiles, name)?.ok_or_else(no_credentials);
    }
    // As in the AWS CLI, a web identity in the environment yields only to a profile's role chain.
    let from_profile = || profile::origin(profiles, name);
    let is_chain =
        profiles.get("role_arn").is_some() && profiles.get("web_identity_token_file").is_none();
    let from_chain = || if is_chain { from_profile() } else { Ok(None) };
    let sources: [&dyn Fn() -> Result<Option<Origin>, String>; 5] =
        [&environment_keys, &from_chain, &web_identity, &from_profile, &container];
    match sources.iter().find_map(|source| source().transpose()) {
        Some(found) => found,
        // The instance's role is the one source that nobody has to configure, so it must not
        // stand in for a profile that someone did.
        None if name != "default" => Err(no_credentials()
            + "; to use the instance's role, give it `credential_source = Ec2InstanceMetadata`"),
        None => instance(),
    }
}

/// Both variables, or neither.
fn pair(first: &str, second: &str) -> Result<Option<(String, String)>, String> {
    match (variable(first), variable(second)) {
        (Some(_), None) => Err(format!("`{first}` is set and `{second}` is not")),
        (None, Some(_)) => Err(format!("`{second}` is set and `{first}` is not")),
        (first, second) => Ok(first.zip(second)),
    }
}

pub fn environment_keys() -> Result<Option<Origin>, String> {
    let token = variable("AWS_SESSION_TOKEN");
    match pair("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")? {
        Some((id, secret)) => Ok(Some(
            Source::keys(&id, &secret, token.as_deref())
                .described("`AWS_ACCESS_KEY_ID` in the environment"),
        )),
        None if token.is_some() => {
            Err("`AWS_SESSION_TOKEN` is set and `AWS_ACCESS_KEY_ID` is not".to_owned())
        }
        None => Ok(None),
    }
}

fn web_identity() -> Result<Option<Origin>, String> {
    Ok(pair("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE")?.map(|(role_arn, file)| {
        let role = WebIdentity {
            role_arn,
            session_name: variable("AWS_ROLE_SESSION_NAME"),
            duration: None,
            token: Token::File(file),
        };
        Source::WebIdentity(role).described("the web identity in `AWS_WEB_IDENTITY_TOKEN_FILE`")
    }))
}

pub fn container() -> Result<Option<Origin>, String> {
    let is_set = |name: &&str| variable(name).is_some();
    let token = ["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN"]
        .into_iter()
        .find(is_set);
    match ([RELATIVE_URI, FULL_URI].into_iter().find(is_set), token) {
        // The SDK would take the empty one, and ask the link-local address.
        (Some(FULL_URI), _) if std::env::var_os(RELATIVE_URI).is_some() => {
            Err(format!("`{RELATIVE_URI}` is set but empty, which hides `{FULL_URI}`; unset it"))
        }
        (Some(name), _) => {
            Ok(Some(Source::Container.described(format!("the container endpoint in `{name}`"))))
        }
        (None, Some(token)) => Err(format!("`{token}` is set and `{FULL_URI}` is not")),
        (None, None) => Ok(None),
    }
}

pub fn instance() -> Result<Origin, String> {
    if variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    {
        return Err("No credentials were found: no keys, profile, web identity or container endpoint supplies any, and `AWS_EC2_METADATA_DISABLED` rules out an instance's role".to_owned());
    }
    Ok(Source::Instance.described("the EC2 instance's role, as no other source is configured"))
}
