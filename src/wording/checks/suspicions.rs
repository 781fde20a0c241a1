//! Words what in a trust policy is probably a mistake.

use super::conditions::demand;
use crate::policy::list;
use crate::readiness::Input;
use crate::readiness::checks::suspicions::Finding;
use crate::wording::{Note, Voice, Words};

pub fn words(voice: Voice<'_>, finding: &Finding) -> Words {
    Words::Note(match finding {
        Finding::LiteralWildcard(condition) => Note {
            sentence: "The trust policy has a `*` that is not a wildcard.".to_owned(),
            more: format!(
                "In {}, it matches only a real asterisk. For a wildcard, use `{}`.",
                demand(voice, Input::TrustContext, condition),
                if condition.test().contains("Not") { "StringNotLike" } else { "StringLike" }
            ),
        },
        Finding::OtherSourceAccount { demanded, own } => Note {
            sentence: "The trust policy admits a service only on behalf of another account."
                .to_owned(),
            more: format!(
                "Its `aws:SourceAccount` is {}, and the role is in {}. If that is meant, give that account as `aws:SourceAccount` in {}.",
                if voice.hides_documents() { "secret".to_owned() } else { list(demanded) },
                voice.quote(Input::RoleArn, own),
                voice.name(Input::TrustContext)
            ),
        },
    })
}
