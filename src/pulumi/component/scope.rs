//! Finds out whose settings a `ReadyRole` uses.

use tonic::Status;

use super::aws_settings::carry_over;
use super::monitor::Monitor;
use crate::policy::list;
use crate::pulumi::carried::{CarriedSettings, Origin};
use crate::pulumi::codec::{decode, name, to_struct};
use crate::pulumi::engine::inert;
use crate::pulumi::marks::{UNKNOWNS, wrap};
use crate::pulumi::proto::ConstructCall;
use crate::readiness::Setting;
use crate::resource::{Object, SETTINGS, Value};

/// The settings that say how gates wait, and nothing of how AWS is reached.
const DEFAULTS: [Setting; 4] = [
    Setting::DefaultMode,
    Setting::DefaultArrivalCheck,
    Setting::DefaultSettle,
    Setting::DefaultTimeout,
];

/// What the engine has said of the provider that serves the component.
#[derive(Clone, Default)]
pub struct Serving {
    pub urn: Option<String>,
    pub id: Option<String>,
    pub settings: Object,
}

pub enum Scope {
    /// An iamready provider's URN and id.
    Provider(String),
    Carried(CarriedSettings),
}

pub async fn find(
    monitor: &mut Monitor,
    call: &ConstructCall,
    serving: Serving,
) -> Result<Scope, Status> {
    if let Some(reference) = call.providers.get("iamready") {
        return Ok(Scope::Provider(reference.clone()));
    }
    let mut own = stack_config(call, "iamready");
    // An SDK may leave out of `providers` one that it took from a parent.
    match serving.urn {
        Some(urn) if is_explicit(&urn, "iamready") => {
            let id = serving.id.filter(|id| !id.is_empty()).unwrap_or(UNKNOWNS[0].to_owned());
            return Ok(Scope::Provider(format!("{urn}::{id}")));
        }
        None if !are_among(&serving.settings, &own) => {
            return Err(Status::unknown(
                "Pulumi did not pass on which iamready provider this was given. Put it in the `providers` option.",
            ));
        }
        _ => {}
    }
    let (origin, aws) = match aws_provider(monitor, call).await? {
        Some(urn) => {
            own.retain(|key, _| DEFAULTS.iter().any(|default| name(default.name()) == *key));
            let settings = monitor.look_up(&urn).await?.outputs;
            (Origin::Provider(urn), settings)
        }
        None => (Origin::Stack, stack_config(call, "aws")),
    };
    match carry_over(aws, own) {
        Ok(settings) => Ok(Scope::Carried(CarriedSettings { origin, settings })),
        Err(refused) => Err(Status::unknown(inert(&format!(
            "{} of {origin} cannot be carried over to iamready. Without that, the gate could check as another identity or at another endpoint than the stack uses. Give this ReadyRole an iamready provider with the settings that it should use.",
            list(refused)
        )))),
    }
}

/// The URN of the explicit AWS provider in the component's scope.
async fn aws_provider(
    monitor: &mut Monitor,
    call: &ConstructCall,
) -> Result<Option<String>, Status> {
    let mut reference = call.providers.get("aws").cloned();
    // Not every SDK passes on the provider of a parent that is an AWS resource.
    let parent_type = call.parent.split("::").nth(2).and_then(|types| types.rsplit('$').next());
    if reference.is_none() && parent_type.is_some_and(|token| token.starts_with("aws:")) {
        reference = monitor.look_up(&call.parent).await?.provider;
    }
    let urn = reference.as_ref().and_then(|reference| reference.rsplit_once("::"));
    Ok(urn.map(|(urn, _id)| urn.to_owned()).filter(|urn| is_explicit(urn, "aws")))
}

/// Pulumi's default providers, which have the stack's configuration, are known by their names.
fn is_explicit(urn: &str, package: &str) -> bool {
    let name = urn.split_once(&format!("pulumi:providers:{package}::")).map(|(_, name)| name);
    name.is_some_and(|name| name != "default" && !name.starts_with("default_"))
}

/// Whether a provider's settings are the stack's, as those of a default provider are.
fn are_among(settings: &Object, of_stack: &Object) -> bool {
    let of_stack = decode(SETTINGS, &to_struct(of_stack.clone())).values;
    settings.iter().all(|(name, value)| Value::field(&of_stack, name) == value)
}

/// One package's part of the stack's configuration, with secrets marked.
fn stack_config(call: &ConstructCall, package: &str) -> Object {
    let setting = |(key, text): (&String, &String)| {
        let setting = key.strip_prefix(package)?.strip_prefix(':')?;
        let is_secret = call.config_secret_keys.contains(key);
        Some((setting.to_owned(), wrap(Value::Text(text.clone()), is_secret)))
    };
    call.config.iter().filter_map(setting).collect()
}
