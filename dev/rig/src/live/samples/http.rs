//! Carries the SDK's calls for credentials and writes, as the SDK is built with no HTTP client.

use std::time::Duration;

use anyhow::{Context, Result};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;

const CALL_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Debug)]
pub struct Http {
    client: reqwest::Client,
    timeout: Duration,
}

impl Http {
    /// Obeys the proxy variables and `AWS_CA_BUNDLE`.
    pub fn new() -> Result<Self> {
        // This fails only if a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let mut client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0);
        if let Some(path) = std::env::var_os("AWS_CA_BUNDLE").filter(|path| !path.is_empty()) {
            let unusable = || format!("cannot use the CA bundle {}", path.display());
            let pem = std::fs::read(&path).with_context(unusable)?;
            let roots = reqwest::Certificate::from_pem_bundle(&pem).with_context(unusable)?;
            client = client.tls_certs_only(roots);
        }
        Ok(Self { client: client.build()?, timeout: CALL_TIMEOUT })
    }

    async fn send(self, request: HttpRequest) -> Result<HttpResponse> {
        let request = request.try_into_http1x()?;
        let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = Some(self.timeout);
        // A URL can hold a credential, as a container's does.
        let response = self.client.execute(request).await.map_err(reqwest::Error::without_url)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(reqwest::Error::without_url)?;
        let mut answer = HttpResponse::new(status.into(), SdkBody::from(body));
        *answer.headers_mut() = headers.try_into()?;
        Ok(answer)
    }
}

impl HttpClient for Http {
    fn http_connector(
        &self,
        settings: &HttpConnectorSettings,
        _: &RuntimeComponents,
    ) -> SharedHttpConnector {
        // The metadata clients ask for less, so that a machine with no such service is not held up.
        let asked = settings.connect_timeout().zip(settings.read_timeout());
        let timeout = asked.map_or(CALL_TIMEOUT, |(connect, read)| connect + read);
        SharedHttpConnector::new(Self { timeout, ..self.clone() })
    }
}

impl HttpConnector for Http {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let sent = self.clone().send(request);
        HttpConnectorFuture::new(async { sent.await.map_err(|e| ConnectorError::io(e.into())) })
    }
}
