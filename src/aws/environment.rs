//! The settings, the environment and the shared files, read in that order of precedence.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use aws_config::profile::ProfileSet;
use aws_runtime::env_config::EnvConfigValue;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use super::errors::chain;
use crate::policy::{is_region, list, quote};
use crate::readiness::Settings;

pub struct Environment {
    pub settings: Arc<Settings>,
    pub profiles: ProfileSet,
}

/// A configured URL.
pub struct Endpoint {
    pub url: String,
    /// It was set for every service at once, as for an emulator, which serves every region too.
    pub is_for_all: bool,
}

/// An empty variable counts as unset: CI systems set those that they have no value for.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The path, with a leading `~` replaced by the home folder.
pub fn expand(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

impl Environment {
    pub async fn load(settings: Arc<Settings>) -> Result<Self, String> {
        // Later files win, credentials files must come last, and the SDK reads its defaults first.
        let mut credentials_files = settings.shared_credentials_files.clone();
        if credentials_files.is_empty() {
            let usual = variable("AWS_SHARED_CREDENTIALS_FILE")
                .unwrap_or_else(|| "~/.aws/credentials".to_owned());
            credentials_files.extend(expand(&usual).exists().then_some(usual));
        }
        let mut files = EnvConfigFiles::builder()
            .include_default_config_file(settings.shared_config_files.is_empty());
        for (kind, paths) in [
            (EnvConfigFileKind::Config, &settings.shared_config_files),
            (EnvConfigFileKind::Credentials, &credentials_files),
        ] {
            files = paths.iter().fold(files, |files, path| files.with_file(kind, expand(path)));
        }
        let name = settings
            .profile
            .clone()
            .or_else(|| variable("AWS_PROFILE"))
            .or_else(|| variable("AWS_DEFAULT_PROFILE"));
        let selected = Cow::Owned(name.clone().unwrap_or_else(|| "default".to_owned()));
        let profiles =
            aws_config::profile::load(&Fs::real(), &Env::real(), &files.build(), Some(selected))
                .await;
        let profiles = profiles
            .map_err(|error| format!("The shared AWS files cannot be read: {}.", chain(&error)))?;
        // The SDK would go on to the instance's role.
        if let Some(name) = name.filter(|name| {
            profiles.get_profile(name).is_none()
                && (name != "default" || settings.profile.is_some())
        }) {
            let named_by = if settings.profile.is_some() {
                settings.spelling.of("profile")
            } else {
                "the environment".to_owned()
            };
            let mut known: Vec<&str> = profiles.profiles().collect();
            known.sort_unstable();
            return Err(format!(
                "The profile {}, named by {named_by}, is not in the shared files, which have: {}. No other credentials are tried in its place.",
                quote(&name),
                list(known)
            ));
        }
        Ok(Self { settings, profiles })
    }

    /// A variable, or else the selected profile's key.
    pub fn value(&self, name: &str, key: &str) -> Option<String> {
        variable(name)
            .or_else(|| self.profiles.get(key).filter(|value| !value.is_empty()).map(str::to_owned))
    }

    pub fn flag(&self, name: &str, key: &str) -> Result<bool, String> {
        match self.value(name, key).map(|value| value.to_ascii_lowercase()).as_deref() {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            Some(other) => Err(format!(
                "`{name}`, or the profile's `{key}`, is {}; it must be `true` or `false`.",
                quote(other)
            )),
        }
    }

    pub fn region(&self) -> Result<Option<String>, String> {
        match self
            .settings
            .region
            .clone()
            .or_else(|| variable("AWS_REGION"))
            .or_else(|| self.value("AWS_DEFAULT_REGION", "region"))
        {
            Some(region) if !is_region(&region) => Err(format!(
                "The environment or the profile gives the region {}; write it like `eu-west-1`.",
                quote(&region)
            )),
            region => Ok(region),
        }
    }

    /// The URL that the environment or the profile gives the service with this id.
    pub fn endpoint(&self, service_id: &str) -> Result<Option<Endpoint>, String> {
        if self.flag("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")? {
            return Ok(None);
        }
        let shared = || EnvConfigValue::new().env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let (variables, profiles) = (Env::real(), Some(&self.profiles));
        let Some((text, source)) = shared().service_id(service_id).load(&variables, profiles)
        else {
            return Ok(None);
        };
        // The SDK tells where a value came from only in words, which are equal for one place.
        let is_for_all = (shared().load(&variables, profiles))
            .is_some_and(|(_, shared)| shared.to_string() == source.to_string());
        let url = crate::readiness::parse_endpoint(&text);
        url.map(|url| Some(Endpoint { url, is_for_all })).map_err(|why| {
            format!("The {service_id} endpoint from the {source} is not usable: {why}.")
        })
    }
}
