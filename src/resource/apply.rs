//! The one lifecycle of a gate: a create or an update, previewed or carried out.

use std::time::Duration;

use super::provider::Status;
use super::secrets::secret_outputs;
use super::{Inputs, OUTPUTS, Object, Options, Provider, Value, plan, whole};
use crate::readiness::Input;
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
    /// What the engine is to keep. After a failed update that is the prior state, so that the next
    /// run waits again.
    ///
    /// After a failed create it is the inputs with no outputs, which Terraform keeps as tainted.
    /// With no state at all it would bring back a gate that `create_before_destroy` was replacing,
    /// and the next plan would skip the wait. It does not tell a provider which creates those are.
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
    let Change { prior, mut inputs, preview, limit, status } = change;
    inputs.values.retain(|name, _| OUTPUTS.iter().all(|output| output.name != name));
    // Terraform's planned state also has the ARN that `role` gave.
    let arn = inputs.values.get(Input::RoleArn.name()).filter(|arn| !arn.has_unknown());
    if arn.is_some() && arn == whole::derived_arn(&inputs.values).as_ref() {
        inputs.values.insert(Input::RoleArn.name().to_owned(), Value::Null);
    }
    let plan = plan(prior.as_ref().map(|prior| &prior.values), &inputs.values);
    let secret_outputs = secret_outputs(&inputs, prior.as_ref().filter(|_| !plan.waits));
    let (mut failures, mut warnings) =
        (whole::policies_of_other_roles(&inputs, provider.spelling()), Vec::new());
    let waited = plan.waits && !preview && failures.is_empty();
    if preview {
        failures.extend(provider.validate(&inputs, limit.filter(|_| plan.waits)));
    }
    let mut outputs = plan.outputs;
    if waited {
        let wait = provider.wait(&inputs, Options { once: false, limit, status }).await;
        warnings = wait.warnings().to_vec();
        match wait.outputs {
            Ok(found) => outputs = found,
            Err(found) => failures = found,
        }
    }
    let has_failed = !preview && !failures.is_empty();
    if has_failed {
        outputs.values_mut().for_each(|output| *output = Value::Null);
    }
    let state = match prior.filter(|_| has_failed) {
        Some(prior) => prior.values,
        None => whole::with_arn(inputs.values).into_iter().chain(outputs).collect(),
    };
    Applied { state, failures, warnings, waited, replaces: plan.replaces, secret_outputs }
}
