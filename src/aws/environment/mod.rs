//! The settings, the environment and the shared files, read in that order of precedence.

mod files;
mod ini;
mod profiles;
mod variables;

use std::sync::Arc;

pub use self::files::{read_text, shown_path, unblocked};
pub use self::ini::Section;
pub use self::profiles::{Kind, Profiles};
pub use self::variables::{given_or, variable};
use crate::policy::{Partition, is_region, list, quote, shown};
use crate::readiness::{Setting, Settings, parse_endpoint};

pub struct Environment {
    pub settings: Arc<Settings>,
    pub profiles: Profiles,
    /// The selected profile's name.
    pub profile: String,
}

/// A configured URL.
pub struct Endpoint {
    pub url: String,
    /// It was set for every service at once, as for an emulator, which serves every region too.
    pub is_for_all: bool,
}

impl Environment {
    pub async fn load(settings: Arc<Settings>) -> Result<Self, String> {
        let named = settings.clone();
        let profiles = unblocked(move || Profiles::read(&named)).await?;
        let profile =
            given_or(settings.profile.as_deref(), &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])?
                .unwrap_or_else(|| "default".to_owned());
        if profiles.section(Kind::Profile, &profile)?.is_none()
            && (profile != "default" || settings.profile.is_some())
        {
            let named_by = if settings.profile.is_some() {
                settings.name_of(Setting::Profile)
            } else {
                "the environment".to_owned()
            };
            return Err(format!(
                "The profile {}, named by {named_by}, is not in the shared files, which have: {}. No other credentials are tried in its place.",
                shown(&profile),
                list(profiles.names())
            ));
        }
        Ok(Self { settings, profiles, profile })
    }

    /// The selected profile's key.
    pub fn key(&self, key: &str) -> Result<Option<&str>, String> {
        let section = self.profiles.section(Kind::Profile, &self.profile)?;
        section.map_or(Ok(None), |section| section.get(key))
    }

    /// A variable, or else the selected profile's key.
    pub fn value(&self, name: &str, key: &str) -> Result<Option<String>, String> {
        match variable(name)? {
            None => Ok(self.key(key)?.map(str::to_owned)),
            value => Ok(value),
        }
    }

    pub fn flag(&self, name: &str, key: &str) -> Result<bool, String> {
        match self.value(name, key)? {
            None => Ok(false),
            Some(value) => value.to_ascii_lowercase().parse().map_err(|_| {
                format!(
                    "`{name}`, or the profile's `{key}`, is {}; it must be `true` or `false`.",
                    shown(&value)
                )
            }),
        }
    }

    pub fn region(&self) -> Result<Option<String>, String> {
        let region = match given_or(self.settings.region.as_deref(), &["AWS_REGION"])? {
            None => self.value("AWS_DEFAULT_REGION", "region")?,
            region => region,
        };
        let Some(region) = region else { return Ok(None) };
        // `aws-global` and its like stand for the region that hosts a partition's global services.
        match region.strip_suffix("-global").and_then(Partition::named) {
            Some(partition) => Ok(Some(partition.iam_region.to_owned())),
            None if is_region(&region) => Ok(Some(region)),
            None => Err(format!(
                "The environment or the profile gives the region {}; write it like `eu-west-1`.",
                shown(&region)
            )),
        }
    }

    /// The URL that the environment or the profile gives the service with this id.
    pub fn endpoint(&self, service_id: &str) -> Result<Option<Endpoint>, String> {
        if self.flag("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")? {
            return Ok(None);
        }
        let found = |text: &str, place: &str, is_for_all| match parse_endpoint(text) {
            Ok(url) => Ok(Some(Endpoint { url, is_for_all })),
            Err(why) => {
                Err(format!("The {service_id} endpoint from {place} is not usable: {why}."))
            }
        };
        let own = format!("AWS_ENDPOINT_URL_{}", service_id.to_uppercase().replace(' ', "_"));
        for (name, is_for_all) in [(own.as_str(), false), ("AWS_ENDPOINT_URL", true)] {
            if let Some(text) = variable(name)? {
                return found(&text, &quote(name), is_for_all);
            }
        }
        if let Some(name) = self.key("services")?
            && let Some(services) = self.profiles.section(Kind::Services, name)?
        {
            // AWS documents `secrets_manager`, and its Rust SDK reads `secrets-manager`.
            for joint in ["_", "-"] {
                let key = service_id.to_lowercase().replace(' ', joint) + ".endpoint_url";
                if let Some(text) = services.get(&key)? {
                    return found(text, &format!("the `services` section {}", quote(name)), false);
                }
            }
        }
        let place = format!("the profile {}", quote(&self.profile));
        self.key("endpoint_url")?.map_or(Ok(None), |text| found(text, &place, true))
    }
}
