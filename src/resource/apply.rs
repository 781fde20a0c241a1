//! The one lifecycle of a gate: a create or an update, previewed or carried out.

use std::time::Duration;

use super::provider::Status;
use super::secrets::secret_outputs;
use super::{Inputs, OUTPUTS, Object, Options, Provider, plan};
use crate::wording::{Failure, Note};

pub struct Change<'a> {
    /// The saved state, or `None` for a create.
    pub prior: Option<Inputs>,
    /// Any outputs among them are ignored.
    pub inputs: Inputs,
    /// Validate and predict, and never reach AWS.
    pub preview: bool,
    /// The engine's own limit on a wait.
    pub limit: Option<Duration>,
    pub status: Option<Status<'a>>,
}

pub struct Applied {
    /// What the engine is to keep. After a failed wait that is the prior state, and never a
    /// partial one, so that the next run waits again.
    pub state: Option<Object>,
    pub failures: Vec<Failure>,
    pub warnings: Vec<Note>,
    /// Whether a wait was made.
    pub waited: bool,
    /// The inputs for which Terraform must replace the gate.
    pub replaces: Vec<&'static str>,
    pub secret_outputs: Vec<&'static str>,
}

pub async fn apply(provider: &Provider, change: Change<'_>) -> Applied {
    let Change { prior, mut inputs, preview, limit, status } = change;
    inputs.values.retain(|name, _| OUTPUTS.iter().all(|output| output.name != name));
    let plan = plan(prior.as_ref().map(|prior| &prior.values), &inputs.values);
    let secret_outputs = secret_outputs(&inputs, prior.as_ref().filter(|_| !plan.waits));
    let waited = plan.waits && !preview;
    let (mut failures, mut warnings) = (Vec::new(), Vec::new());
    if preview {
        failures = provider.validate(&inputs, limit.filter(|_| plan.waits));
    }
    let mut outputs = Some(plan.outputs);
    if waited {
        let wait = provider.wait(&inputs, Options { once: false, limit, status }).await;
        warnings = wait.warnings().to_vec();
        outputs = wait.outputs.map_err(|found| failures = found).ok();
    }
    let state = match outputs {
        Some(outputs) => Some(inputs.values.into_iter().chain(outputs).collect()),
        None => prior.map(|prior| prior.values),
    };
    Applied { state, failures, warnings, waited, replaces: plan.replaces, secret_outputs }
}
