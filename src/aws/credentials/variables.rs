//! The sources of credentials that environment variables configure.

use super::source::{Origin, Source};
use crate::aws::environment::variable;
use crate::readiness::{Token, WebIdentity};

const RELATIVE_URI: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
const FULL_URI: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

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

pub fn web_identity() -> Result<Option<Origin>, String> {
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
