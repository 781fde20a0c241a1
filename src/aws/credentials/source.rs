//! The places that credentials come from, and loading from each.

use aws_config::credential_process::CredentialProcessProvider;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::login::LoginCredentialsProvider;
use aws_config::sso::SsoCredentialsProvider;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_types::region::Region;

use super::Clients;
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

async fn container(clients: &Clients) -> Result<Credentials, Fault> {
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

#[cfg(test)]
mod tests {
    use aws_config::provider_config::ProviderConfig;
    use aws_smithy_runtime_api::client::http::{
        HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
    };
    use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};

    use super::*;

    const VARIABLE: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";

    /// Answers in memory, with the URI that it was asked for as the secret key.
    #[derive(Debug)]
    struct InMemory;

    impl HttpConnector for InMemory {
        fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
            let body = serde_json::json!({"AccessKeyId": "ASIATASK", "SecretAccessKey": request.uri(), "Token": "t", "Expiration": "2099-01-01T00:00:00Z"});
            HttpConnectorFuture::ready(Ok(HttpResponse::new(
                200.try_into().unwrap(),
                body.to_string().into(),
            )))
        }
    }

    /// The SDK reads the process's environment, so the test runs again in a child that has it.
    #[tokio::test]
    async fn relative_container_uri_is_chosen_and_asked_at_the_link_local_address() {
        if std::env::var("IN_CHILD").is_err() {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            let child = child
                .arg("relative_container_uri")
                .env_clear()
                .env("IN_CHILD", "1")
                .env(VARIABLE, "/v2/credentials/task");
            let output = child.env("HOME", "/nonexistent").output().unwrap();
            let stdout = String::from_utf8_lossy(&output.stdout);
            return assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}");
        }
        let environment = crate::aws::Environment::load(Default::default()).await.unwrap();
        assert!(matches!(
            super::super::choose::origin(&environment).unwrap().source,
            Source::Container
        ));
        let config = ProviderConfig::without_region()
            .with_http_client(http_client_fn(|_, _| SharedHttpConnector::new(InMemory)));
        let credentials =
            container(&Clients { remote: config.clone(), local: config }).await.unwrap();
        assert_eq!(credentials.secret_access_key(), "http://169.254.170.2/v2/credentials/task");
    }
}
