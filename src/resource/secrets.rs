//! Which values are secret, and what follows for messages and outputs.

use super::{Attribute, GATE, Inputs, Row, SETTINGS, Secrecy, Value, row, whole};
use crate::readiness::Input;
use crate::wording::{Audience, Failure, Redactor, Spelling};

pub(super) fn audience(gate: &Inputs, spelling: Spelling, is_carried_over: bool) -> Audience {
    let renamed =
        |input: &Input| Some((*input, whole::name_through(&gate.values, *input, spelling)?));
    let names = Input::ALL.iter().filter_map(renamed).collect();
    Audience { spelling, secrets: marked(gate).collect(), names, is_carried_over }
}

/// Knows every value that is sensitive by its table or that the user marked secret.
pub(super) fn redactor(gate: &Inputs, settings: &Inputs) -> Redactor {
    // What no sentence speaks of is left out, as it is often short enough to match by chance.
    let rows = Input::ALL.iter().map(|input| row(*input));
    let rows: Vec<Row> = rows.filter(|row| row.secrecy != Secrecy::Unquoted).collect();
    let of_gate = rows.iter().map(|row| (gate, &row.attribute));
    let mut secrets = Vec::new();
    for (inputs, attribute) in of_gate.chain(SETTINGS.iter().map(|setting| (settings, setting))) {
        let value = Value::field(&inputs.values, attribute.name);
        gather(attribute, value, inputs.secrets.contains(attribute.name), &mut secrets);
    }
    Redactor::new(secrets)
}

fn gather<'a>(
    attribute: &Attribute,
    value: &'a Value,
    is_marked: bool,
    secrets: &mut Vec<&'a str>,
) {
    match value {
        Value::Text(text) if is_marked || attribute.sensitive => secrets.push(text),
        Value::List(items) => {
            items.iter().for_each(|item| gather(attribute, item, is_marked, secrets))
        }
        Value::Map(fields) => {
            for (key, value) in fields {
                let field = attribute.fields().iter().find(|field| field.name == key);
                gather(field.unwrap_or(attribute), value, is_marked, secrets);
            }
        }
        _ => {}
    }
}

/// The outputs that derive from a secret input, and so are secret too. `kept` is the state whose
/// outputs are being kept, if any.
pub(super) fn secret_outputs(gate: &Inputs, kept: Option<&Inputs>) -> Vec<&'static str> {
    let is_marked = |input: Input| gate.secrets.contains(input.name());
    let was_secret = |output| kept.is_some_and(|kept| kept.secrets.contains(output));
    let in_sentences =
        marked(gate).any(|input| row(input).secrecy == Secrecy::Quoted) || was_secret("verified");
    let outputs = [
        ("verified", in_sentences),
        ("unverified", in_sentences),
        ("arrived_in", is_marked(Input::Regions) || was_secret("arrived_in")),
        ("role_name", is_marked(Input::RoleArn) || is_marked(Input::Role)),
        (Input::RoleArn.name(), is_marked(Input::Role)),
    ];
    outputs.into_iter().filter_map(|(name, is_secret)| is_secret.then_some(name)).collect()
}

/// The attribute that an engine may point at for this failure. Engines then print its source or
/// its value, so they may not point at one that is sensitive.
pub fn pointable(failure: &Failure) -> Option<&'static Attribute> {
    let name = failure.attribute?.key();
    GATE.iter().chain(SETTINGS).find(|attribute| attribute.name == name && !attribute.sensitive)
}

/// The inputs that are secret, or that a secret `role` or `policies` could have given.
fn marked(gate: &Inputs) -> impl Iterator<Item = Input> {
    let is_marked = |input: Input| gate.secrets.contains(input.name());
    let all = Input::ALL.iter().copied();
    all.filter(move |input| is_marked(*input) || whole::source_of(*input).is_some_and(is_marked))
}
