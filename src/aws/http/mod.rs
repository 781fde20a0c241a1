//! The HTTP client beneath every call, the SDK's included.
//!
//! The SDK's own client cannot bound a response, reads no CA bundle, and does not say whether
//! DNS, a proxy or TLS failed. This one does, and never reuses a connection: a reused one can
//! repeat a stale answer for minutes.

mod proxy;
mod roots;

use std::sync::Arc;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use proxy::Proxies;
use url::{Position, Url};

use super::environment::Environment;
use super::errors::{chain, find, root_cause};
use crate::readiness::{CallError, Network};

/// Short enough that two silent IAM calls leave the gate on STS alone within 20 s.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);
/// All that the HTTP library says of a proxy's answer to `CONNECT`, unless that is 200 or 407. So a
/// transient 503 cannot be told from a rule's 403, and both are waited out.
const NO_TUNNEL: &str = "tunnel error: unsuccessful";
const MAX_RESPONSE_BYTES: usize = 8 * 1024 * 1024;

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    proxies: Arc<Proxies>,
    timeout: Duration,
}

impl Http {
    /// One client that obeys the proxy settings, and one that never uses a proxy.
    pub async fn pair(environment: &Environment) -> Result<(Self, Self), String> {
        let tls = roots::client_config(environment).await?;
        let build = |proxies: Proxies| {
            let proxies = Arc::new(proxies);
            let rules = proxies.clone();
            let client = reqwest::Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .no_proxy()
                .proxy(reqwest::Proxy::custom(move |url| rules.choose(url).cloned()))
                .redirect(reqwest::redirect::Policy::none())
                .pool_max_idle_per_host(0)
                .build();
            let client = client
                .map_err(|error| format!("No HTTP client can be made: {}.", chain(&error)))?;
            Ok::<_, String>(Self { client, proxies, timeout: CALL_TIMEOUT })
        };
        Ok((build(Proxies::new(&environment.settings)?)?, build(Proxies::default())?))
    }

    pub async fn send(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> Result<http::Response<Vec<u8>>, CallError> {
        let request = reqwest::Request::try_from(request)
            .map_err(|error| CallError::Local(chain(&error.without_url())))?;
        // A path or a query can hold a credential, as a container's does.
        let url = request.url().origin().ascii_serialization();
        let proxy = self.proxies.choose(request.url());
        let through = proxy
            .map(|proxy: &Url| {
                let host = &proxy[Position::BeforeHost..Position::AfterPort];
                format!(" (through the proxy {}://{host})", proxy.scheme())
            })
            .unwrap_or_default();
        let failed = |kind, detail: &str| CallError::Network {
            kind,
            url: url.clone(),
            detail: format!("{detail}{through}"),
        };
        let exchange = async {
            let mut response = self.client.execute(request).await.map_err(|error| {
                let error = error.without_url();
                let cause = root_cause(&error);
                let kind = match () {
                    () if cause == NO_TUNNEL => {
                        return failed(Network::Gateway, "the proxy would not open a tunnel");
                    }
                    () if find::<rustls::Error>(&error).is_some() => Network::Tls,
                    () if proxy.is_some() && error.is_connect() => Network::Proxy,
                    () if error.is_dns() => Network::Dns,
                    () => Network::Connection,
                };
                failed(kind, &cause)
            })?;
            if response.status() == http::StatusCode::PROXY_AUTHENTICATION_REQUIRED {
                return Err(failed(Network::Proxy, "it requires authentication"));
            }
            let mut answer = http::Response::new(Vec::new());
            (*answer.status_mut(), *answer.headers_mut()) =
                (response.status(), response.headers().clone());
            while let Some(chunk) = response
                .chunk()
                .await
                .map_err(|_| failed(Network::Malformed, "it was cut short"))?
            {
                if answer.body().len() + chunk.len() > MAX_RESPONSE_BYTES {
                    return Err(failed(Network::Malformed, "it is larger than 8 MiB"));
                }
                answer.body_mut().extend_from_slice(&chunk);
            }
            Ok(answer)
        };
        let result = tokio::time::timeout(self.timeout, exchange).await;
        let result = result.unwrap_or_else(|_| {
            Err(failed(
                Network::Timeout,
                &format!("nothing came within {} s", self.timeout.as_secs()),
            ))
        });
        match &result {
            Ok(answer) => tracing::debug!("{url}{through} answered {}", answer.status()),
            Err(error) => tracing::debug!("{error}"),
        }
        result
    }
}

impl HttpClient for Http {
    fn http_connector(
        &self,
        settings: &HttpConnectorSettings,
        _: &RuntimeComponents,
    ) -> SharedHttpConnector {
        // The metadata clients ask for less, so that a machine with no such service is not held up.
        let asked = settings
            .connect_timeout()
            .zip(settings.read_timeout())
            .map(|(connect, read)| connect + read);
        SharedHttpConnector::new(Self {
            timeout: asked.unwrap_or(CALL_TIMEOUT).min(CALL_TIMEOUT),
            ..self.clone()
        })
    }
}

impl HttpConnector for Http {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let this = self.clone();
        HttpConnectorFuture::new(async move {
            let request =
                request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
            let response = this.send(request).await.map_err(|error| match error {
                CallError::Network { kind: Network::Timeout, .. } => {
                    ConnectorError::timeout(error.into())
                }
                _ => ConnectorError::io(error.into()),
            })?;
            HttpResponse::try_from(response.map(SdkBody::from))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}

impl std::fmt::Debug for Http {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Http")
    }
}
