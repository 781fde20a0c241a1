//! The engine's resource monitor, with which a component reads resources and registers its own.

use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use crate::process::MAX_MESSAGE_BYTES;
use crate::pulumi::codec::{from_struct, to_struct};
use crate::pulumi::proto::resource_monitor_client::ResourceMonitorClient;
use crate::pulumi::proto::{InvokeCall, OutputsCall, RegisterCall};
use crate::resource::{Object, Value};

pub struct Monitor(ResourceMonitorClient<Channel>);

/// A resource that the program has registered.
pub struct Registered {
    /// Empty for a component, and in a preview for a resource that is yet to be made.
    pub id: String,
    /// Its provider's URN and id. Older engines do not tell.
    pub provider: Option<String>,
    /// With their marks. A preview may leave out those that are unknown.
    pub outputs: Object,
}

impl Monitor {
    pub fn new(address: &str) -> Result<Self, Status> {
        let endpoint = Endpoint::from_shared(format!("http://{address}"))
            .map_err(|_| Status::invalid_argument("the engine's monitor has no usable address"))?;
        let client = ResourceMonitorClient::new(endpoint.connect_lazy());
        Ok(Self(client.max_decoding_message_size(MAX_MESSAGE_BYTES)))
    }

    pub async fn look_up(&mut self, urn: &str) -> Result<Registered, Status> {
        let call = InvokeCall {
            tok: "pulumi:pulumi:getResource".to_owned(),
            args: Some(to_struct([("urn".to_owned(), Value::Text(urn.to_owned()))].into())),
        };
        let reply = self.0.invoke(call).await.map_err(|status| {
            Status::unknown(format!(
                "the engine cannot look up {urn}: {}. Pulumi before 3.145 cannot do that for a resource from `get`, so upgrade it, or pass a plain object of the resource's outputs",
                status.message()
            ))
        })?;
        let mut found = from_struct(&reply.into_inner().r#return.unwrap_or_default());
        let Some(Value::Map(outputs)) = found.remove("state") else {
            return Err(Status::unknown(format!("the engine gave no outputs for {urn}")));
        };
        Ok(Registered {
            id: Value::field(&found, "id").text().unwrap_or_default(),
            provider: Value::field(&found, "provider").text(),
            outputs,
        })
    }

    /// Gives the URN and the outputs once the engine is done with the resource. Its failure is an
    /// error here, so that nothing downstream of the component starts.
    pub async fn register(&mut self, call: RegisterCall) -> Result<(String, Object), Status> {
        let call = RegisterCall {
            accept_secrets: true,
            supports_partial_values: true,
            alias_specs: true,
            ..call
        };
        let reply = self.0.register_resource(call).await?.into_inner();
        Ok((reply.urn, from_struct(&reply.object.unwrap_or_default())))
    }

    pub async fn finish(&mut self, urn: &str, outputs: Object) -> Result<(), Status> {
        let call = OutputsCall { urn: urn.to_owned(), outputs: Some(to_struct(outputs)) };
        self.0.register_resource_outputs(call).await.map(drop)
    }
}
