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
        Finding::DeletedPrincipal(id) => Note {
            sentence: format!("The trust policy names a deleted principal, {}.", voice.consumer(Input::TrustedPrincipals, id)),
            more: "IAM shows such a bare id once the role or user behind it is deleted, and a new one with the same name is not trusted. Write the trust policy again with its ARN, or remove it.".to_owned(),
        },
        Finding::MisspeltService { trusted, meant } => Note {
            sentence: format!("The trust policy names {}, which looks like a misspelt service.", voice.consumer(Input::TrustedServices, trusted)),
            more: format!("It does not admit {}. If that service is meant, correct the name.", voice.consumer(Input::TrustedServices, meant)),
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
