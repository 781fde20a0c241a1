//! The calls of the protocol: each decodes, asks `resource`, and encodes.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::proto::diagnostic::Severity;
use super::proto::{self, Diagnostic, DiagnosticsReply, Encoded, Nothing, controller};
use super::{codec, schema};
use crate::readiness::FailureKind;
use crate::resource::{self, Applied, Change, Inputs, Object, Options, Provider, guarded};
use crate::wording::{Failure, Note, Spelling};

pub struct Service(pub Arc<Provider>);

pub struct Controller(pub CancellationToken);

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl proto::provider_server::Provider for Service {
    async fn get_provider_schema(&self, _: Request<Nothing>) -> Reply<proto::SchemaReply> {
        reply(async { Ok(schema::schema()) }).await
    }

    async fn validate_provider_config(
        &self,
        call: Request<proto::ValidateProviderCall>,
    ) -> Reply<proto::ValidateProviderReply> {
        reply(async {
            let failures =
                resource::validate_settings(&inputs(&call.get_ref().config)?, Spelling::Terraform);
            Ok(proto::ValidateProviderReply { diagnostics: errors(failures) })
        })
        .await
    }

    async fn configure_provider(
        &self,
        call: Request<proto::ConfigureCall>,
    ) -> Reply<DiagnosticsReply> {
        reply(async {
            self.0.configure(inputs(&call.get_ref().config)?);
            Ok(DiagnosticsReply::default())
        })
        .await
    }

    async fn validate_resource_config(
        &self,
        call: Request<proto::ValidateResourceCall>,
    ) -> Reply<DiagnosticsReply> {
        reply(async {
            Ok(DiagnosticsReply {
                diagnostics: errors(
                    self.0.validate(&inputs(&call.get_ref().config)?, Options::default()),
                ),
            })
        })
        .await
    }

    async fn upgrade_resource_state(
        &self,
        call: Request<proto::UpgradeCall>,
    ) -> Reply<proto::UpgradeReply> {
        let call = call.into_inner();
        reply(async {
            let stored = decode(
                &call.raw_state.map(|stored| Encoded { json: stored.json, ..Encoded::default() }),
            )?;
            Ok(match resource::upgrade(call.version, &stored.unwrap_or_default()) {
                Ok(state) => proto::UpgradeReply {
                    upgraded_state: encode(Some(state)),
                    diagnostics: Vec::new(),
                },
                Err(failure) => {
                    proto::UpgradeReply { upgraded_state: None, diagnostics: errors(vec![failure]) }
                }
            })
        })
        .await
    }

    /// A gate records a past wait, so there is nothing to read.
    async fn read_resource(&self, call: Request<proto::ReadCall>) -> Reply<proto::ReadReply> {
        Ok(Response::new(proto::ReadReply { new_state: call.into_inner().current_state }))
    }

    async fn plan_resource_change(
        &self,
        call: Request<proto::PlanCall>,
    ) -> Reply<proto::PlanReply> {
        let call = call.into_inner();
        reply(async {
            let Some(applied) = self.apply(&call.prior_state, &call.config, true).await? else {
                return Ok(proto::PlanReply { planned_state: encode(None), ..Default::default() });
            };
            let warnings = applied.warnings.into_iter().map(warning);
            Ok(proto::PlanReply {
                planned_state: encode(Some(applied.state)),
                requires_replace: applied.replaces.into_iter().map(path).collect(),
                diagnostics: warnings.chain(errors(applied.failures)).collect(),
            })
        })
        .await
    }

    async fn apply_resource_change(
        &self,
        call: Request<proto::ApplyCall>,
    ) -> Reply<proto::ApplyReply> {
        let call = call.into_inner();
        reply(async {
            let Some(applied) = self.apply(&call.prior_state, &call.planned_state, false).await?
            else {
                return Ok(proto::ApplyReply { new_state: encode(None), diagnostics: Vec::new() });
            };
            let warnings = applied.warnings.into_iter().map(warning);
            Ok(proto::ApplyReply {
                new_state: encode(Some(applied.state)),
                diagnostics: warnings.chain(errors(applied.failures)).collect(),
            })
        })
        .await
    }

    async fn import_resource_state(&self, _: Request<Nothing>) -> Reply<proto::ImportReply> {
        let refusal =
            Failure::new(FailureKind::Invalid, "Import is not supported", resource::IMPORT_REFUSAL);
        Ok(Response::new(proto::ImportReply { diagnostics: errors(vec![refusal]) }))
    }

    async fn stop_provider(&self, _: Request<Nothing>) -> Reply<Nothing> {
        self.0.stop();
        Ok(Response::new(Nothing {}))
    }
}

impl Service {
    /// `None` for a destroy, which has nothing to do.
    async fn apply(
        &self,
        prior: &Option<Encoded>,
        wanted: &Option<Encoded>,
        preview: bool,
    ) -> Result<Option<Applied>, Status> {
        let Some(inputs) = decode(wanted)?.map(Inputs::from) else { return Ok(None) };
        let prior = decode(prior)?.map(Inputs::from);
        let change = Change { prior, inputs, preview, ..Change::default() };
        Ok(Some(resource::apply(&self.0, change).await))
    }
}

#[tonic::async_trait]
impl controller::grpc_controller_server::GrpcController for Controller {
    async fn shutdown(&self, _: Request<controller::Nothing>) -> Reply<controller::Nothing> {
        self.0.cancel();
        Ok(Response::new(controller::Nothing {}))
    }
}

async fn reply<T>(work: impl Future<Output = Result<T, Status>>) -> Reply<T> {
    guarded(work).await.map_err(|panic| Status::internal(panic.to_string()))?.map(Response::new)
}

fn decode(value: &Option<Encoded>) -> Result<Option<Object>, Status> {
    let decoded =
        value.as_ref().map_or(Ok(None), |value| codec::decode(&value.msgpack, &value.json));
    decoded.map_err(|why| {
        Status::invalid_argument(format!("a value from the engine cannot be read: {why}"))
    })
}

fn inputs(value: &Option<Encoded>) -> Result<Inputs, Status> {
    Ok(decode(value)?.unwrap_or_default().into())
}

fn encode(object: Option<Object>) -> Option<Encoded> {
    Some(Encoded { msgpack: codec::encode(object), json: Vec::new() })
}

fn path(attribute: &str) -> proto::Path {
    proto::Path {
        steps: vec![proto::Step {
            selector: Some(proto::step::Selector::AttributeName(attribute.to_owned())),
        }],
    }
}

fn errors(failures: Vec<Failure>) -> Vec<Diagnostic> {
    let error = |failure: Failure| Diagnostic {
        severity: Severity::Error.into(),
        attribute: resource::pointable(&failure).map(|attribute| path(attribute.name)),
        summary: failure.summary,
        detail: failure.detail,
    };
    failures.into_iter().map(error).collect()
}

/// Terraform folds warnings that share a summary, so each has its own first sentence as one.
fn warning(note: Note) -> Diagnostic {
    Diagnostic {
        severity: Severity::Warning.into(),
        summary: note.sentence.trim_end_matches('.').to_owned(),
        detail: note.more,
        attribute: None,
    }
}
