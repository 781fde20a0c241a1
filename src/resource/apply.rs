//! The one lifecycle of a gate: a create or an update, previewed or carried out.

use std::time::Duration;

use tokio::time::Instant;

use super::enforcement::InForce;
use super::provider::{Status, seconds};
use super::secrets::secret_outputs;
use super::{
    Enforcement, Inputs, OUTPUTS, Object, Options, Provider, Value, entries, hazards, plan, whole,
};
use crate::readiness::{FailureKind, Input};
use crate::wording::{Failure, Note};

#[derive(Default)]
pub struct Change<'a> {
    /// The saved state, or `None` for a create.
    pub prior: Option<Inputs>,
    /// Any outputs among them are ignored.
    pub inputs: Inputs,
    /// Validate and predict, and never reach AWS.
    pub preview: bool,
    /// The engine's own limit on a wait.
    pub limit: Option<Duration>,
    /// What holds if the provider sets no `enforcement`.
    pub default_enforcement: Enforcement,
    pub status: Option<Status<'a>>,
}

pub struct Applied {
    /// What the engine is to keep. After a failure it has no evidence, so the next run waits again
    /// whatever its inputs are. After a failed update it has the prior inputs.
    ///
    /// Terraform keeps it after a failed create too, as tainted. With no state at all it would
    /// bring back a gate that `create_before_destroy` was replacing, and the next plan would skip
    /// the wait. It does not tell a provider which creates those are.
    pub state: Object,
    pub failures: Vec<Failure>,
    pub warnings: Vec<Note>,
    /// Whether a wait was made.
    pub waited: bool,
    /// The inputs for which Terraform must replace the gate.
    pub replaces: Vec<&'static str>,
    pub secret_outputs: Vec<&'static str>,
}

pub async fn apply(provider: &Provider, change: Change<'_>) -> Applied {
    let Change { prior, inputs, preview, limit, default_enforcement, status } = change;
    let (inputs, spelling, started) = (as_written(inputs), provider.spelling(), Instant::now());
    let mut failures = entries::of_other_roles(&inputs, spelling);
    let in_force = provider.enforcement(default_enforcement).unwrap_or_else(|failure| {
        failures.push(failure);
        InForce::default()
    });
    let enforcement = in_force.enforcement;
    let plan = plan(prior.as_ref().map(|prior| &prior.values), &inputs.values, enforcement);
    let secret_outputs = secret_outputs(&inputs, prior.as_ref().filter(|_| !plan.waits));
    // An enforced wait validates its inputs itself.
    if preview || plan.waits && enforcement != Enforcement::Enforce {
        failures.extend(provider.validate(&inputs, limit.filter(|_| plan.waits)));
    }

    let (mut outputs, mut warnings, mut waited) = (plan.outputs, Vec::new(), false);
    if plan.waits && failures.is_empty() {
        warnings = hazards::warnings(prior.as_ref(), &inputs, spelling);
    }
    if plan.waits && failures.is_empty() && !preview {
        warnings.extend(in_force.warning(spelling));
        waited = enforcement != Enforcement::Off;
        if waited {
            let options = Options { limit, status, ..Options::default() };
            let wait = provider.wait_after(prior.as_ref(), &inputs, options).await;
            warnings.extend_from_slice(wait.warnings());
            match wait.outputs {
                Ok(found) => outputs = found,
                Err(found) => failures = found,
            }
        } else {
            outputs.extend(unproven(["Nothing was checked, as enforcement was off."], started));
        }
    }
    if preview || failures.is_empty() {
        let state = whole::with_arn(inputs.values).into_iter().chain(outputs).collect();
        return Applied {
            state,
            failures,
            warnings,
            waited,
            replaces: plan.replaces,
            secret_outputs,
        };
    }

    let reasons = failures.iter().map(|failure| format!("The wait failed. {}.", failure.summary));
    let unproven = unproven(reasons, started);
    if waited && enforcement == Enforcement::Warn && failures.iter().all(is_softened_by_warn) {
        let as_warning =
            |failure: Failure| Note { sentence: failure.summary + ".", more: failure.detail };
        warnings.extend(failures.drain(..).map(as_warning));
    }
    let mut state =
        prior.filter(|_| !failures.is_empty()).map(|prior| prior.values).unwrap_or_else(|| {
            // An ARN that was refused gives no name, and state cannot hold an unknown.
            outputs
                .values_mut()
                .filter(|output| output.has_unknown())
                .for_each(|o| *o = Value::Null);
            whole::with_arn(inputs.values).into_iter().chain(outputs).collect()
        });
    state.extend(unproven);
    Applied { state, failures, warnings, waited, replaces: plan.replaces, secret_outputs }
}

/// Terraform's planned state also has the outputs, and the ARN that `role` gave.
fn as_written(mut inputs: Inputs) -> Inputs {
    inputs.values.retain(|name, _| OUTPUTS.iter().all(|output| output.name != name));
    let arn = inputs.values.get(Input::RoleArn.name()).filter(|arn| !arn.has_unknown());
    if arn.is_some() && arn == whole::derived_arn(&inputs.values).as_ref() {
        inputs.values.insert(Input::RoleArn.name().to_owned(), Value::Null);
    }
    inputs
}

fn is_softened_by_warn(failure: &Failure) -> bool {
    !matches!(failure.kind, FailureKind::Invalid | FailureKind::Interrupted)
}

/// The outputs of a gate that proved nothing, but for the role's name.
fn unproven<T: Into<String>>(reasons: impl IntoIterator<Item = T>, started: Instant) -> Object {
    let outputs = [
        ("evidence", Value::Null),
        ("arrived_in", Value::List(Vec::new())),
        ("verified", Value::List(Vec::new())),
        ("unverified", Value::texts(reasons)),
        ("waited_seconds", seconds(started.elapsed())),
    ];
    outputs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
