//! An attribute's description, for the reader of one engine's reference.

use super::{Attribute, GATE, SETTINGS};
use crate::wording::Spelling;

/// The description, with the attributes that it mentions in the reader's spelling.
pub fn describe(attribute: &Attribute, spelling: Spelling) -> String {
    let all = GATE.iter().chain(SETTINGS).flat_map(|other| other.fields().iter().chain([other]));
    all.fold(attribute.description.to_owned(), |text, other| {
        text.replace(&format!("`{}`", other.name), &format!("`{}`", spelling.bare(other.name)))
    })
}
