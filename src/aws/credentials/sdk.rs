//! Runs one of the SDK's sources of credentials, and tells a transient error from a final one.

use std::sync::{Arc, Mutex, PoisonError};

use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use tokio::sync::oneshot;
use url::Url;

use crate::aws::errors::{chain, find};
use crate::readiness::CallError;

/// Why a source gave no credentials.
pub struct Failure {
    /// The SDK's own words.
    pub text: String,
    pub seen: Seen,
}

/// What the endpoint did. The SDK's errors leave out the status, and some leave out the call.
#[derive(Debug, Default)]
pub struct Seen {
    /// How a call failed, if asking again may help. Only a new answer to the same call clears it:
    /// when SSO cannot refresh a token, the SDK goes on with the old one and reports its refusal.
    pub transient: Option<CallError>,
    failed_uri: String,
    /// The status of the last answer.
    pub status: Option<u16>,
}

/// Loads from the source that `build` makes, on a thread of its own: the SDK reads token files
/// and caches with calls that block.
pub async fn load<P: ProvideCredentials + 'static>(
    http: impl HttpClient + 'static,
    build: impl FnOnce(ProviderConfig) -> P,
) -> Result<Credentials, Failure> {
    let seen = Arc::<Mutex<Seen>>::default();
    let record = seen.clone();
    let watched = http_client_fn(move |settings, components| {
        let inner = http.http_connector(settings, components);
        SharedHttpConnector::new(Watched { inner, seen: record.clone() })
    });
    let provider = build(ProviderConfig::without_region().with_http_client(watched));
    let (mut sender, receiver) = oneshot::channel();
    let work = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map(|runtime| {
            runtime.block_on(async {
                tokio::select! {
                    result = provider.provide_credentials() => drop(sender.send(result)),
                    () = sender.closed() => {}
                }
            })
        })
    };
    // If the thread or its runtime cannot start, the sender is dropped.
    let _ = std::thread::Builder::new().spawn(work);
    let text = match receiver.await {
        Ok(Ok(credentials)) => return Ok(credentials),
        Ok(Err(error)) => chain(&error),
        Err(_) => "the thread that loads credentials failed".to_owned(),
    };
    let seen = std::mem::take(&mut *seen.lock().unwrap_or_else(PoisonError::into_inner));
    Err(Failure { text, seen })
}

#[derive(Debug)]
struct Watched {
    inner: SharedHttpConnector,
    seen: Arc<Mutex<Seen>>,
}

impl HttpConnector for Watched {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let uri = request.uri().to_owned();
        let (call, seen) = (self.inner.call(request), self.seen.clone());
        HttpConnectorFuture::new(async move {
            let result = call.await;
            let status = result.as_ref().ok().map(|response| response.status().as_u16());
            let transient = match &result {
                Ok(_) => status.and_then(|status| busy(status, &uri)),
                Err(error) => find::<CallError>(error).cloned(),
            };
            let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            seen.status = status.or(seen.status);
            if transient.is_some() || seen.failed_uri == uri {
                (seen.transient, seen.failed_uri) = (transient, uri);
            }
            result
        })
    }
}

fn busy(status: u16, uri: &str) -> Option<CallError> {
    // A path or a query can hold a credential.
    let origin = Url::parse(uri).ok()?.origin().ascii_serialization();
    (status == 429 || status >= 500).then(|| CallError::Refused {
        status,
        code: format!("HTTP {status}"),
        message: format!("{origin} is busy or failing"),
    })
}
