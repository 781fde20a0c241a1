//! The calls of the protocol: each decodes, asks `resource`, and encodes.

use std::time::Duration;

use prost_types::Struct;
use tonic::{Request, Response, Status};

use super::codec;
use super::engine::{Engine, inert};
use super::proto::diff_reply::Changes;
use super::proto::{self, CheckReply, DiffReply, Nothing};
use crate::readiness::{Failure, Spelling};
use crate::resource::{
    self, Attribute, GATE, Inputs, Object, Options, Provider, SCHEMA_VERSION, SETTINGS, Usage,
    Value, guarded,
};

const VERSION_KEY: &str = "__schemaVersion";

pub struct Service {
    pub provider: Provider,
    pub engine: Engine,
}

type Reply<T> = Result<Response<T>, Status>;

/// A create or an update.
struct Change {
    urn: String,
    olds: Option<Struct>,
    news: Struct,
    timeout: f64,
    preview: bool,
}

#[tonic::async_trait]
impl proto::resource_provider_server::ResourceProvider for Service {
    async fn handshake(&self, call: Request<proto::HandshakeCall>) -> Reply<proto::HandshakeReply> {
        self.engine.attach(&call.get_ref().engine_address);
        Ok(Response::new(proto::HandshakeReply { accept_secrets: true }))
    }

    async fn attach(&self, call: Request<proto::AttachCall>) -> Reply<Nothing> {
        self.engine.attach(&call.get_ref().address);
        Ok(Response::new(Nothing {}))
    }

    async fn get_plugin_info(&self, _: Request<Nothing>) -> Reply<proto::InfoReply> {
        Ok(Response::new(proto::InfoReply { version: crate::VERSION.to_owned() }))
    }

    async fn get_schema(&self, _: Request<Nothing>) -> Reply<proto::SchemaReply> {
        Ok(Response::new(proto::SchemaReply {
            schema: include_str!("../../schema.json").to_owned(),
        }))
    }

    async fn check_config(&self, call: Request<proto::CheckCall>) -> Reply<CheckReply> {
        let news = call.into_inner().news.unwrap_or_default();
        reply(async {
            let inputs = settings(&news);
            Ok(checked(
                SETTINGS,
                &inputs,
                news,
                resource::validate_settings(&inputs, Spelling::Pulumi),
            ))
        })
        .await
    }

    /// The engine sends settings here without their secret marks, so it is left to compare them.
    /// It then updates the provider and replaces nothing.
    async fn diff_config(&self, _: Request<proto::DiffCall>) -> Reply<DiffReply> {
        Ok(Response::new(DiffReply::default()))
    }

    /// These flags must agree with what answering `Handshake` implies.
    async fn configure(&self, call: Request<proto::ConfigureCall>) -> Reply<proto::ConfigureReply> {
        reply(async {
            self.provider.configure(settings(&call.into_inner().args.unwrap_or_default()));
            Ok(proto::ConfigureReply { accept_secrets: true, supports_preview: true })
        })
        .await
    }

    async fn check(&self, call: Request<proto::CheckCall>) -> Reply<CheckReply> {
        let news = call.into_inner().news.unwrap_or_default();
        reply(async {
            let inputs = gate(&news);
            Ok(checked(GATE, &inputs, news, self.provider.validate(&inputs)))
        })
        .await
    }

    async fn diff(&self, call: Request<proto::DiffCall>) -> Reply<DiffReply> {
        let call = call.into_inner();
        reply(async {
            let changed = resource::changed(
                GATE,
                &saved(&call.olds.unwrap_or_default())?,
                &gate(&call.news.unwrap_or_default()),
            );
            let changes = if changed.is_empty() { Changes::DiffNone } else { Changes::DiffSome };
            Ok(DiffReply {
                changes: changes.into(),
                diffs: changed.into_iter().map(codec::name).collect(),
            })
        })
        .await
    }

    async fn create(&self, call: Request<proto::CreateCall>) -> Reply<proto::CreateReply> {
        let proto::CreateCall { urn, properties, timeout, preview } = call.into_inner();
        reply(async {
            let state = self
                .apply(Change {
                    urn,
                    olds: None,
                    news: properties.unwrap_or_default(),
                    timeout,
                    preview,
                })
                .await?;
            // An id cannot be secret, so it holds nothing of the inputs.
            let id = if preview { String::new() } else { format!("{:016x}", fastrand::u64(..)) };
            Ok(proto::CreateReply { id, properties: Some(state) })
        })
        .await
    }

    /// A gate records a past wait, so there is nothing to read. With no state, this is an import.
    async fn read(&self, call: Request<proto::ReadCall>) -> Reply<proto::ReadReply> {
        let proto::ReadCall { id, properties, inputs } = call.into_inner();
        let state = properties
            .filter(|state| state.fields.contains_key(VERSION_KEY))
            .ok_or_else(|| Status::unknown(resource::IMPORT_REFUSAL))?;
        Ok(Response::new(proto::ReadReply { id, properties: Some(state), inputs }))
    }

    async fn update(&self, call: Request<proto::UpdateCall>) -> Reply<proto::UpdateReply> {
        let proto::UpdateCall { urn, olds, news, timeout, preview } = call.into_inner();
        reply(async {
            let state = self
                .apply(Change { urn, olds, news: news.unwrap_or_default(), timeout, preview })
                .await?;
            Ok(proto::UpdateReply { properties: Some(state) })
        })
        .await
    }

    async fn delete(&self, _: Request<Nothing>) -> Reply<Nothing> {
        Ok(Response::new(Nothing {}))
    }

    /// Newer engines also send this at every normal shutdown, and expect the process to stay.
    async fn cancel(&self, _: Request<Nothing>) -> Reply<Nothing> {
        self.provider.stop();
        Ok(Response::new(Nothing {}))
    }
}

impl Service {
    /// The new state: the inputs as they came, secret marks and all, and the outputs.
    async fn apply(&self, change: Change) -> Result<Struct, Status> {
        let inputs = gate(&change.news);
        let prior = change.olds.as_ref().map(saved).transpose()?;
        let plan = resource::plan(prior.as_ref().map(|prior| &prior.values), &inputs.values);
        let outputs = if plan.waits && !change.preview {
            self.wait(&change, &inputs).await?
        } else {
            plan.outputs
        };
        let mut state = change.news;
        state.fields.retain(|key, _| !key.starts_with("__"));
        state.fields.extend(
            outputs.into_iter().map(|(name, value)| (codec::name(&name), codec::encode(value))),
        );
        state
            .fields
            .insert(VERSION_KEY.to_owned(), codec::encode(Value::Number(SCHEMA_VERSION as f64)));
        // What derives from a secret stays secret. The sentences never speak of these two.
        if inputs.secrets.iter().any(|name| name != "external_id" && name != "triggers")
            || prior.is_some_and(|prior| !plan.waits && prior.secrets.contains("verified"))
        {
            codec::conceal(&mut state, "verified");
            codec::conceal(&mut state, "unverified");
        }
        if inputs.secrets.contains("role_arn") {
            codec::conceal(&mut state, "role_name");
        }
        Ok(state)
    }

    /// A failure is a plain error. Partial state would make the next run an update that passes.
    async fn wait(&self, change: &Change, inputs: &Inputs) -> Result<Object, Status> {
        let (latest, mut lines) = tokio::sync::watch::channel(String::new());
        let status = |line: &str| drop(latest.send_replace(line.to_owned()));
        let limit =
            Duration::try_from_secs_f64(change.timeout).ok().filter(|limit| !limit.is_zero());
        let relay = async {
            while lines.changed().await.is_ok() {
                let line = lines.borrow_and_update().clone();
                self.engine.status(&change.urn, &line).await;
            }
            std::future::pending().await
        };
        let applied = tokio::select! {
            applied = self.provider.wait(inputs, Options { limit, status: Some(&status), once: false }) => applied,
            never = relay => never,
        };
        for warning in applied.warnings() {
            self.engine.warn(&change.urn, warning).await;
        }
        // The last status would otherwise stay beside the finished resource.
        self.engine
            .status(&change.urn, if applied.outputs.is_ok() { "ready" } else { "not ready" })
            .await;
        applied.outputs.map_err(error)
    }
}

async fn reply<T>(work: impl Future<Output = Result<T, Status>>) -> Reply<T> {
    guarded(work).await.map_err(|panic| error(vec![panic]))?.map(Response::new)
}

fn error(failures: Vec<Failure>) -> Status {
    Status::unknown(inert(
        &failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n\n"),
    ))
}

/// A gate's inputs. An output among them is a stray.
fn gate(news: &Struct) -> Inputs {
    let inputs: Vec<Attribute> =
        GATE.iter().filter(|attribute| attribute.usage != Usage::Output).copied().collect();
    codec::decode(&inputs, news)
}

/// Engines add keys of their own, so only a slip for one of ours counts as a stray: to ignore
/// `assumeRole` would be to check as another identity than the user meant.
fn settings(config: &Struct) -> Inputs {
    let mut inputs = codec::decode(SETTINGS, config);
    let is_near = |key: &str, ours: &Attribute| {
        strsim::damerau_levenshtein(
            &key.replace('_', "").to_lowercase(),
            &codec::name(ours.name).to_lowercase(),
        ) <= 2
    };
    inputs.strays.retain(|key| key.contains('.') || SETTINGS.iter().any(|ours| is_near(key, ours)));
    inputs
}

fn saved(olds: &Struct) -> Result<Inputs, Status> {
    let version = match olds.fields.get(VERSION_KEY).and_then(|version| version.kind.as_ref()) {
        Some(prost_types::value::Kind::NumberValue(version)) => *version as i64,
        _ => SCHEMA_VERSION,
    };
    let state = codec::decode(GATE, olds);
    Ok(Inputs {
        values: resource::upgrade(version, &state.values)
            .map_err(|failure| error(vec![failure]))?,
        ..state
    })
}

fn checked(
    table: &[Attribute],
    inputs: &Inputs,
    mut news: Struct,
    problems: Vec<Failure>,
) -> CheckReply {
    // The engine prints the value of a property that a refusal names, before it is marked secret.
    let is_plain = |name: &&str| {
        table.iter().any(|a| {
            a.name == *name
                && !a.sensitive
                && a.fields().iter().all(|field| !field.sensitive)
                && !matches!(a.kind, resource::Kind::Document | resource::Kind::Documents)
        })
    };
    let refusal = |problem: Failure| proto::Refusal {
        property: problem.attribute.filter(is_plain).map(codec::name).unwrap_or_default(),
        reason: inert(&format!("{}: {}", problem.summary, problem.detail)),
    };
    codec::conceal_sensitive(table, inputs, &mut news);
    CheckReply { inputs: Some(news), failures: problems.into_iter().map(refusal).collect() }
}
