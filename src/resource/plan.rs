//! What a change of inputs means: whether to wait again, and which outputs are known meanwhile.

use std::collections::{BTreeMap, BTreeSet};

use super::state::conform;
use super::whole::with_arn;
use super::{Attribute, INPUTS, Inputs, Kind, OUTPUTS, Object, OnChange, Row, Value, row};
use crate::policy::{Document, IamArn};
use crate::readiness::Input;

#[derive(Debug)]
pub struct Plan {
    pub waits: bool,
    /// Inputs for which Terraform must replace the gate. It drops a planned update whose
    /// unknowns turn out unchanged, so a role or policy made anew would otherwise skip the wait.
    pub replaces: Vec<&'static str>,
    pub outputs: Object,
}

/// `prior` is the saved state, if there is any.
pub fn plan(prior: Option<&Object>, inputs: &Object) -> Plan {
    let inputs = &with_arn(inputs.clone());
    let rows = Input::ALL.iter().map(|input| row(*input));
    let waiting = rows.filter(|row| row.on_change != OnChange::Keeps);
    // A gate without evidence is what a failed wait left, even if it has been untainted since.
    let has_opened = prior.is_some_and(|prior| *Value::field(prior, "evidence") != Value::Null);
    let (mut waits, mut replaces) = (!has_opened, Vec::new());
    for (Row { ref attribute, on_change, .. }, prior) in
        waiting.filter_map(|row| Some((row, prior?)))
    {
        let (old, new) =
            (Value::field(prior, attribute.name), Value::field(inputs, attribute.name));
        let differs =
            new.has_unknown() || old != new && meaning(attribute, old) != meaning(attribute, new);
        waits |= differs;
        if new.has_unknown() || differs && on_change == OnChange::Replaces {
            replaces.push(attribute.name);
        }
    }
    let output = |name| {
        prior.filter(|_| !waits).map_or(Value::Unknown, |prior| Value::field(prior, name).clone())
    };
    let mut outputs: Object = OUTPUTS
        .iter()
        .map(|attribute| (attribute.name.to_owned(), output(attribute.name)))
        .collect();
    // An unknown here would make the engine replace whatever uses the role.
    let arn = Value::field(inputs, Input::RoleArn.name())
        .text()
        .and_then(|text| IamArn::parse(&text, "role").ok());
    outputs.insert("role_name".to_owned(), arn.map_or(Value::Unknown, |arn| Value::Text(arn.name)));
    Plan { waits, replaces, outputs }
}

/// The inputs that differ at all, so that state has to be written again.
pub fn changed(old: &Inputs, new: &Inputs) -> Vec<&'static str> {
    let (old_values, new_values) =
        (conform(INPUTS, &old.values), conform(INPUTS, &with_arn(new.values.clone())));
    let differs = |name: &&str| {
        let value = Value::field(&new_values, name);
        value.has_unknown()
            || Value::field(&old_values, name) != value
            || new.secrets.contains(*name) && !old.secrets.contains(*name)
    };
    INPUTS.iter().map(|attribute| attribute.name).filter(differs).collect()
}

/// A value without its order, its repeats, or the difference between empty and unset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Nothing,
    Text(String),
    Document(Document),
    Set(BTreeSet<Meaning>),
    Map(BTreeMap<String, Meaning>),
}

fn meaning(attribute: &Attribute, value: &Value) -> Meaning {
    match (value, value.text()) {
        (_, Some(text)) if matches!(attribute.kind, Kind::Document | Kind::Documents) => {
            Document::parse(&text).map_or(Meaning::Text(text), Meaning::Document)
        }
        (_, Some(text)) => Meaning::Text(text),
        (Value::List(items), _) if !items.is_empty() => {
            Meaning::Set(items.iter().map(|item| meaning(attribute, item)).collect())
        }
        (Value::Map(fields), _) => {
            let fields = fields.iter().map(|(key, value)| {
                let field = attribute.fields().iter().find(|field| field.name == key);
                (key.clone(), meaning(field.unwrap_or(attribute), value))
            });
            let fields: BTreeMap<_, _> =
                fields.filter(|(_, meaning)| *meaning != Meaning::Nothing).collect();
            if fields.is_empty() { Meaning::Nothing } else { Meaning::Map(fields) }
        }
        _ => Meaning::Nothing,
    }
}
