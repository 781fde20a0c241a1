//! Messages to the engine: a resource's status line, and warnings. Losing one never fails a wait.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tonic::transport::{Channel, Endpoint};

use super::proto::LogCall;
use super::proto::engine_client::EngineClient;
use super::proto::log_call::Severity;

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Engine(Mutex<Option<EngineClient<Channel>>>);

impl Engine {
    /// Opens no connection until there is something to say.
    pub fn attach(&self, address: &str) {
        if let Ok(endpoint) = Endpoint::from_shared(format!("http://{address}")) {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(EngineClient::new(endpoint.connect_lazy()));
        }
    }

    pub async fn status(&self, urn: &str, line: &str) {
        self.log(Severity::Info, urn, line).await;
    }

    pub async fn warn(&self, urn: &str, text: &str) {
        self.log(Severity::Warning, urn, text).await;
    }

    async fn log(&self, severity: Severity, urn: &str, text: &str) {
        let Some(mut client) = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone() else {
            return;
        };
        let call = LogCall {
            severity: severity.into(),
            message: inert(text),
            urn: urn.to_owned(),
            ephemeral: severity == Severity::Info,
        };
        let _ = tokio::time::timeout(PATIENCE, client.log(call)).await;
    }
}

/// The engine turns `<{%…%}>` into terminal colour codes, wherever the text came from.
pub fn inert(text: &str) -> String {
    text.replace("<{%", "<{ %")
}
