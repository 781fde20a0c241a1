//! Compares an input with its saved value, by what the two mean.

use std::collections::BTreeMap;

use super::{Attribute, Kind, Value};
use crate::policy::Document;

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    Same,
    /// It depends on how the unknowns turn out.
    Undecided,
    Different,
}

/// `old` is saved state, so it has no unknowns.
pub fn compare(attribute: &Attribute, old: &Value, new: &Value) -> Comparison {
    if old == new && !new.has_unknown() {
        return Comparison::Same;
    }
    match meaning(attribute, new).may_be(&meaning(attribute, old)) {
        false => Comparison::Different,
        true if new.has_unknown() => Comparison::Undecided,
        true => Comparison::Same,
    }
}

/// A value without its order, its repeats, or the difference between empty and unset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Nothing,
    Unknown,
    Text(String),
    Document(Document),
    Set(Vec<Meaning>),
    /// The entries of `policies`. Their number counts, so one more is a change whatever it holds.
    Entries(Vec<Meaning>),
    Map(BTreeMap<String, Meaning>),
}

fn meaning(attribute: &Attribute, value: &Value) -> Meaning {
    match (value, value.text()) {
        (_, Some(text)) if matches!(attribute.kind, Kind::Document | Kind::Documents) => {
            Document::parse(&text).map_or(Meaning::Text(text), Meaning::Document)
        }
        (_, Some(text)) => Meaning::Text(text),
        (Value::Unknown, _) => Meaning::Unknown,
        (Value::List(items), _) => {
            let items = items.iter().map(|item| meaning(attribute, item));
            let mut items: Vec<_> = items.filter(|item| *item != Meaning::Nothing).collect();
            items.sort();
            match attribute.kind {
                _ if items.is_empty() => Meaning::Nothing,
                Kind::Resources(_) => Meaning::Entries(items),
                _ => Meaning::Set(items),
            }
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

impl Meaning {
    /// False only if no value of the unknowns makes it `known`. With no unknowns, it is equality.
    fn may_be(&self, known: &Self) -> bool {
        let may_vanish = |item: &Self| item.may_be(&Self::Nothing);
        match (self, known) {
            (Self::Unknown, _) => true,
            (Self::Set(items), Self::Set(known)) => may_match(items, known),
            (Self::Entries(items), Self::Entries(known)) => {
                let certain = items.iter().filter(|item| !may_vanish(item)).count();
                (certain..=items.len()).contains(&known.len()) && may_match(items, known)
            }
            (Self::Set(items) | Self::Entries(items), Self::Nothing) => {
                items.iter().all(may_vanish)
            }
            (Self::Map(fields), Self::Nothing) => fields.values().all(may_vanish),
            (Self::Map(fields), Self::Map(known)) => {
                let fits = |(key, field): (&String, &Self)| {
                    field.may_be(known.get(key).unwrap_or(&Self::Nothing))
                };
                known.keys().all(|key| fields.contains_key(key)) && fields.iter().all(fits)
            }
            _ => self == known,
        }
    }
}

/// Whether each item may be a known one or nothing, and each known one may be among the items.
fn may_match(items: &[Meaning], known: &[Meaning]) -> bool {
    let has_place =
        |item: &Meaning| known.iter().chain([&Meaning::Nothing]).any(|k| item.may_be(k));
    items.iter().all(has_place) && known.iter().all(|k| items.iter().any(|item| item.may_be(k)))
}
