//! The provider's settings: as whom, and through what, AWS is reached.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use url::Url;

use super::names::names;

names! {
    /// One of the provider's settings.
    Setting {
        Region: "region", Some("--region");
        StsRegion: "sts_region", None;
        Profile: "profile", Some("--profile");
        SharedConfigFiles: "shared_config_files", Some("AWS_CONFIG_FILE");
        SharedCredentialsFiles: "shared_credentials_files", Some("AWS_SHARED_CREDENTIALS_FILE");
        AccessKey: "access_key", Some("AWS_ACCESS_KEY_ID");
        SecretKey: "secret_key", Some("AWS_SECRET_ACCESS_KEY");
        Token: "token", Some("AWS_SESSION_TOKEN");
        AssumeRole: "assume_role", None;
        WebIdentity: "assume_role_with_web_identity", None;
        Endpoints: "endpoints", Some("AWS_ENDPOINT_URL_<SERVICE>");
        HttpProxy: "http_proxy", Some("HTTP_PROXY");
        HttpsProxy: "https_proxy", Some("HTTPS_PROXY");
        NoProxy: "no_proxy", Some("NO_PROXY");
        CustomCaBundle: "custom_ca_bundle", Some("AWS_CA_BUNDLE");
        UseFipsEndpoint: "use_fips_endpoint", Some("AWS_USE_FIPS_ENDPOINT");
        UseDualstackEndpoint: "use_dualstack_endpoint", Some("AWS_USE_DUALSTACK_ENDPOINT");
        AllowedAccountIds: "allowed_account_ids", None;
        ForbiddenAccountIds: "forbidden_account_ids", None;
        Enforcement: "enforcement", None;
        DefaultMode: "default_mode", None;
        DefaultArrivalCheck: "default_arrival_check", None;
        DefaultSettle: "default_settle", None;
        DefaultTimeout: "default_timeout", None;
    }
}

/// Only what the user wrote. Nothing from the environment is ever put here.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// What the user calls each setting, in backticks, for saying where credentials came from.
    pub names: BTreeMap<Setting, String>,
    pub region: Option<String>,
    pub sts_region: Option<String>,
    pub profile: Option<String>,
    pub shared_config_files: Vec<String>,
    pub shared_credentials_files: Vec<String>,
    pub access_key: Option<Secret>,
    pub secret_key: Option<Secret>,
    pub token: Option<Secret>,
    pub web_identity: Option<WebIdentity>,
    /// Assumed in order, each with the credentials of the one before.
    pub assume_roles: Vec<AssumeRole>,
    /// By the service's key in the `endpoints` block: its URL, or what is wrong with that.
    pub endpoints: BTreeMap<String, Result<String, String>>,
    /// An empty proxy means none, whatever the environment says.
    pub http_proxy: Option<Secret>,
    pub https_proxy: Option<Secret>,
    pub no_proxy: Option<String>,
    pub custom_ca_bundle: Option<String>,
    pub use_fips_endpoint: bool,
    pub use_dualstack_endpoint: bool,
    pub allowed_account_ids: Vec<String>,
    pub forbidden_account_ids: Vec<String>,
    pub ignored: Vec<Ignored>,
}

/// What the user wrote to no effect. The AWS provider lets each of these pass, so a gate only warns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ignored {
    /// The only `assume_role` has no `role_arn`.
    AssumeRole,
    /// A web identity beside static keys.
    WebIdentity,
    /// An entry of this setting is not an account id.
    AccountId(Setting),
}

#[derive(Clone, Debug, Default)]
pub struct AssumeRole {
    pub role_arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<Secret>,
    pub duration: Option<Duration>,
    pub source_identity: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
    pub policies: SessionPolicies,
}

/// A session may do only what both its role and these allow.
#[derive(Clone, Debug, Default)]
pub struct SessionPolicies {
    pub document: Option<String>,
    pub arns: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct WebIdentity {
    pub role_arn: String,
    pub session_name: Option<String>,
    pub duration: Option<Duration>,
    pub policies: SessionPolicies,
    pub token: Token,
}

#[derive(Clone, Debug)]
pub enum Token {
    Given(Secret),
    /// Read again at each renewal, as its issuer rotates it.
    File(String),
    /// The settings give none, so a variable must.
    FromEnvironment,
}

/// Text that cannot be printed by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Settings {
    pub fn name_of(&self, setting: Setting) -> String {
        self.names.get(&setting).cloned().unwrap_or_else(|| format!("`{}`", setting.name()))
    }
}

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

/// The services that a wait cannot do without. A bad URL for any other fails only the calls to it.
pub const ESSENTIAL_SERVICES: [&str; 2] = ["sts", "iam"];

/// Checks an endpoint's URL, and returns it without a final slash. The error says what is wrong.
pub fn parse_endpoint(text: &str) -> Result<String, String> {
    let url = url(text, &["https://", "http://"])?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err("it must have no user name, password, query or fragment".to_owned());
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// Reads a proxy's URL, which by custom may lack its scheme. The error never quotes it.
pub fn parse_proxy(text: &str) -> Result<Url, String> {
    let (scheme, rest) = text.trim_start().split_once("://").unwrap_or(("http", text));
    // As for the AWS provider, a SOCKS proxy always resolves the names.
    let scheme = if scheme.eq_ignore_ascii_case("socks5") { "socks5h" } else { scheme };
    url(&format!("{scheme}://{rest}"), &["https://", "http://", "socks5h://"])
}

fn url(text: &str, schemes: &[&str]) -> Result<Url, String> {
    if !schemes.iter().any(|scheme| text.trim_start().to_ascii_lowercase().starts_with(scheme)) {
        return Err(format!("it must begin with {}", schemes.join(" or ")));
    }
    Url::parse(text).map_err(|error| error.to_string())
}
