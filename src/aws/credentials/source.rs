//! The places that credentials come from, and loading from each.

use aws_config::credential_process::CredentialProcessProvider;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::login::LoginCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_types::region::Region;

use crate::aws::environment::expand;
use crate::aws::errors::{chain, find};
use crate::aws::{Route, sts};
use crate::policy::quote;
use crate::readiness::{AssumeRole, Fault, Secret, Token, WebIdentity};

/// A source, and the roles to assume in turn with what it gives.
pub struct Origin {
    pub source: Source,
    pub description: String,
    pub roles: Vec<AssumeRole>,
}

pub enum Source {
    Keys(Credentials),
    WebIdentity(WebIdentity),
    Container,
    Instance,
    Process(Secret),
    Sso {
        start_url: String,
        region: String,
        account: String,
        role: String,
        session: Option<String>,
    },
    Login(String),
}

/// What the SDK's sources make their calls with.
pub struct Clients {
    /// For SSO and sign-in, which are AWS services like any other.
    pub remote: ProviderConfig,
    /// For the container and instance endpoints, whose answers no proxy may see.
    pub local: ProviderConfig,
}

impl Source {
    pub fn keys(id: &str, secret: &str, token: Option<&str>) -> Self {
        Self::Keys(Credentials::new(id, secret, token.map(str::to_owned), None, "iamready"))
    }

    pub fn described(self, description: impl Into<String>) -> Origin {
        Origin { source: self, description: description.into(), roles: Vec::new() }
    }

    pub(super) async fn load(
        &self,
        clients: &Clients,
        route: &Route,
        region: &str,
    ) -> Result<Credentials, Fault> {
        let credentials = match self {
            Self::Keys(keys) => keys.clone(),
            Self::WebIdentity(role) => {
                sts::assume_with_token(route, region, role, &token(&role.token).await?).await?
            }
            Self::Container => container(clients).await?,
            Self::Instance => {
                local(ImdsCredentialsProvider::builder().configure(&clients.local).build()).await?
            }
            Self::Process(command) => {
                local(CredentialProcessProvider::new(command.expose().to_owned())).await?
            }
            Self::Sso { start_url, region, account, role, session } => {
                let mut builder = SsoCredentialsProvider::builder()
                    .configure(&clients.remote)
                    .start_url(start_url);
                builder.set_session_name(session.clone());
                remote(
                    builder
                        .region(Region::new(region.clone()))
                        .account_id(account)
                        .role_name(role)
                        .build(),
                    "aws sso login",
                )
                .await?
            }
            Self::Login(session) => {
                let config =
                    clients.remote.clone().with_region(Some(Region::new(region.to_owned())));
                remote(
                    LoginCredentialsProvider::builder(session).configure(&config).build(),
                    "aws login",
                )
                .await?
            }
        };
        // The SDK would put such a value in its error, or panic on it.
        let parts = [credentials.access_key_id(), credentials.session_token().unwrap_or_default()];
        if parts.iter().any(|part| !part.bytes().all(|b| b.is_ascii_graphic())) {
            return Err(Fault::Local("the access key id or the session token holds white space or other stray characters".to_owned()));
        }
        Ok(credentials)
    }
}

pub(super) async fn container(clients: &Clients) -> Result<Credentials, Fault> {
    local(EcsCredentialsProvider::builder().configure(&clients.local).build()).await
}

async fn token(token: &Token) -> Result<Secret, Fault> {
    match token {
        Token::Given(token) => Ok(token.clone()),
        Token::File(path) => match tokio::fs::read_to_string(expand(path)).await {
            Ok(text) => Ok(Secret::new(text.trim())),
            Err(error) => {
                Err(Fault::Local(format!("the token file {} cannot be read: {error}", quote(path))))
            }
        },
    }
}

/// A source on this machine, which the SDK has already retried: its failure is final.
async fn local(provider: impl ProvideCredentials) -> Result<Credentials, Fault> {
    provider.provide_credentials().await.map_err(|error| {
        let text = find::<Fault>(&error).map_or_else(|| chain(&error), ToString::to_string);
        Fault::Local(match text.split_once("Stderr:") {
            Some((before, _)) => {
                format!("{before}Its output may hold secrets and is not shown; run it by hand.")
            }
            None => text,
        })
    })
}

async fn remote(provider: impl ProvideCredentials, renew: &str) -> Result<Credentials, Fault> {
    provider.provide_credentials().await.map_err(|error| {
        find::<Fault>(&error)
            .cloned()
            .unwrap_or_else(|| Fault::Local(format!("{}; `{renew}` may mend it", chain(&error))))
    })
}
