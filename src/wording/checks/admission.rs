//! Words why the role is not assumed.

use super::trust::trusted_list;
use crate::policy::quote;
use crate::readiness::checks::admission::OutOfReach;
use crate::readiness::{Input, NoTrial};
use crate::wording::{Explanation, Voice, Words};

pub fn words(voice: Voice<'_>, OutOfReach { caller, why, trusted }: &OutOfReach) -> Words {
    let trusted = trusted.as_ref().and_then(|trusted| trusted_list(voice, trusted));
    let [min_evidence, external_id, session_name] =
        [Input::MinEvidence, Input::ExternalId, Input::SessionName].map(|input| voice.name(input));
    Words::Explanation(Explanation {
        headline: format!("The evidence `{}` is out of reach", voice.spec.min_evidence.name()),
        expected: format!("a trust policy that lets {} assume the role", quote(caller)),
        seen: trusted
            .iter()
            .fold(reason(*why).to_owned(), |why, all| format!("{why}; it names {all}")),
        advice: match why {
            NoTrial::SourceIdentity => format!(
                "A source identity stays with every role that a session assumes. Add `sts:SetSourceIdentity` to the statement that admits the caller, or lower {min_evidence} to `configured`."
            ),
            _ => format!(
                "Trust the caller, check {external_id} and {session_name} against the policy's conditions, or lower {min_evidence} to `configured`."
            ),
        },
    })
}

/// Completes "…, as".
pub fn reason(why: NoTrial) -> &'static str {
    match why {
        NoTrial::Mode => "the mode is `iam_only`",
        NoTrial::CallerCannotAssume => "a root or federated user cannot assume roles",
        NoTrial::NeedsMfa => "the trust policy admits only a caller who signed in with MFA",
        NoTrial::SourceIdentity => {
            "the caller has a source identity, and the trust policy does not allow it `sts:SetSourceIdentity`"
        }
        NoTrial::TransitiveTags => {
            "the caller has transitive tags, and the trust policy does not allow it `sts:TagSession`"
        }
        NoTrial::NotTrusted => "the trust policy does not admit the caller",
        NoTrial::MeantForAnother => {
            "the role is meant for another consumer and may not admit the caller"
        }
    }
}
