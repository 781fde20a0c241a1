//! Follows a profile through its `source_profile` chain to a source of credentials.

use std::time::Duration;

use aws_config::profile::ProfileSet;

use super::source::{Origin, Source};
use super::variables;
use crate::policy::quote;
use crate::readiness::{AssumeRole, Secret, Token, WebIdentity};

/// `None` when the profile does not exist or says nothing about credentials.
pub fn origin(profiles: &ProfileSet, name: &str) -> Result<Option<Origin>, String> {
    let origin = Profile { profiles, name }.follow(&mut Vec::new())?;
    Ok(origin.map(|origin| Origin {
        description: format!("the profile {} ({})", quote(name), origin.description),
        ..origin
    }))
}

#[derive(Clone, Copy)]
struct Profile<'a> {
    profiles: &'a ProfileSet,
    name: &'a str,
}

impl<'a> Profile<'a> {
    fn follow(self, visited: &mut Vec<&'a str>) -> Result<Option<Origin>, String> {
        // In a profile that another refers to, keys win over a role, so a profile can be its own source.
        if let Some(keys) = self.keys()?.filter(|_| !visited.is_empty()) {
            return Ok(Some(keys));
        }
        if visited.contains(&self.name) {
            return Err(self.broken("is part of a `source_profile` loop"));
        }
        visited.push(self.name);
        let Some(role_arn) = self.get("role_arn") else {
            return match ["source_profile", "web_identity_token_file"]
                .into_iter()
                .find(|key| self.get(key).is_some())
            {
                Some(key) => Err(self.broken(&format!("has `{key}` and no `role_arn`"))),
                None => self.source(),
            };
        };
        let role = self.role(role_arn)?;
        if let Some(file) = self.get("web_identity_token_file") {
            let AssumeRole { role_arn, session_name, duration, .. } = role;
            let identity = WebIdentity {
                role_arn,
                session_name,
                duration,
                token: Token::File(file.to_owned()),
            };
            return Ok(Some(Source::WebIdentity(identity).described("a web identity")));
        }
        let mut origin = match (self.get("source_profile"), self.get("credential_source")) {
            (Some(name), None) => {
                let missing = || {
                    self.broken(&format!(
                        "has the `source_profile` {}, which does not exist or holds no credentials",
                        quote(name)
                    ))
                };
                Self { name, ..self }.follow(visited)?.ok_or_else(missing)?
            }
            (None, Some(source)) => self.named_source(source)?,
            _ => {
                return Err(self.broken(
                    "has `role_arn`, and so needs one of `source_profile` and `credential_source`",
                ));
            }
        };
        origin.roles.push(role);
        Ok(Some(origin))
    }

    /// The profile's own credentials, in the AWS CLI's order.
    fn source(self) -> Result<Option<Origin>, String> {
        if let Some(found) = self.sso()?.or(self.keys()?) {
            return Ok(Some(found));
        }
        let login = self
            .get("login_session")
            .map(|session| Source::Login(session.to_owned()).described("`aws login`"));
        let process = self
            .get("credential_process")
            .map(|command| Source::Process(Secret::new(command)).described("`credential_process`"));
        match login.or(process) {
            None => {
                self.get("credential_source").map(|source| self.named_source(source)).transpose()
            }
            found => Ok(found),
        }
    }

    fn keys(self) -> Result<Option<Origin>, String> {
        match (
            self.get("aws_access_key_id"),
            self.get("aws_secret_access_key"),
            self.get("aws_session_token"),
        ) {
            (Some(id), Some(secret), token) => {
                Ok(Some(Source::keys(id, secret, token).described("static keys")))
            }
            (None, None, None) => Ok(None),
            _ => Err(self.broken("needs both `aws_access_key_id` and `aws_secret_access_key`")),
        }
    }

    fn sso(self) -> Result<Option<Origin>, String> {
        let session = self.get("sso_session");
        let is_sso = ["sso_session", "sso_start_url", "sso_account_id", "sso_role_name"]
            .iter()
            .any(|key| self.get(key).is_some());
        // Tools that write keys beside SSO settings leave a profile that the keys alone serve.
        if !is_sso
            || self.get("sso_account_id").is_none() && self.get("aws_access_key_id").is_some()
        {
            return Ok(None);
        }
        let section = session.and_then(|name| self.profiles.sso_session(name));
        let need = |key: &str| {
            let value = section.and_then(|section| section.get(key)).or(self.get(key));
            value.map(str::to_owned).ok_or_else(|| {
                self.broken(&format!("uses SSO, and neither it nor its `sso-session` has `{key}`"))
            })
        };
        let source = Source::Sso {
            start_url: need("sso_start_url")?,
            region: need("sso_region")?,
            account: need("sso_account_id")?,
            role: need("sso_role_name")?,
            session: session.map(str::to_owned),
        };
        Ok(Some(source.described("SSO")))
    }

    fn named_source(self, source: &str) -> Result<Origin, String> {
        let found = match source.to_ascii_lowercase().as_str() {
            "environment" => variables::environment_keys()?,
            "ecscontainer" => variables::container()?,
            "ec2instancemetadata" => {
                Some(variables::instance()?.source.described("the EC2 instance's role"))
            }
            _ => None,
        };
        found.ok_or_else(|| {
            self.broken(&format!(
                "has the `credential_source` {}, which is unknown or not available here",
                quote(source)
            ))
        })
    }

    fn role(self, role_arn: &str) -> Result<AssumeRole, String> {
        if self.get("mfa_serial").is_some() {
            return Err(self.broken("has `mfa_serial`, and a gate cannot ask for a code; export a session with `aws configure export-credentials`"));
        }
        let seconds = self
            .get("duration_seconds")
            .map(str::parse)
            .transpose()
            .map_err(|_| self.broken("has a `duration_seconds` that is not a number"))?;
        Ok(AssumeRole {
            role_arn: role_arn.to_owned(),
            session_name: self.get("role_session_name").map(str::to_owned),
            external_id: self.get("external_id").map(Secret::new),
            duration: seconds.map(Duration::from_secs),
            ..AssumeRole::default()
        })
    }

    fn get(self, key: &str) -> Option<&'a str> {
        self.profiles.get_profile(self.name)?.get(key).filter(|value| !value.is_empty())
    }

    fn broken(self, why: &str) -> String {
        format!("The profile {} {why}", quote(self.name))
    }
}
