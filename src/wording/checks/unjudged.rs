//! Words a document that IAM accepted and that cannot be parsed here.

use crate::readiness::checks::unjudged::Finding;
use crate::wording::{Note, Voice, Words};

pub fn words(voice: Voice<'_>, finding: &Finding) -> Words {
    let (document, why, skipped) = match finding {
        Finding::InForce(why) => ("The trust policy".to_owned(), why, "whom it admits"),
        Finding::Named(input, why) => {
            (format!("A document in {}", voice.name(*input)), why, "that it is in force")
        }
    };
    Words::Note(Note {
        sentence: format!("{document} could not be judged: {}.", voice.parse_error(why)),
        more: format!(
            "Until it is written as IAM's policy grammar says, the gate cannot check {skipped}."
        ),
    })
}
