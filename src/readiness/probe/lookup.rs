//! The arrival check's call: KMS's `ListRetirableGrants`, which needs no key, changes nothing, and
//! fails for a principal that has not reached the region.

use serde_json::json;

use super::{Answer, Request, Subject, table};
use crate::readiness::CallError;

pub const LIST_RETIRABLE_GRANTS: &str = "kms:ListRetirableGrants";

/// What KMS said of a principal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Known,
    Unknown,
}

impl Lookup {
    pub fn request(principal: &str) -> Request {
        let subject = Subject { operation: "ListRetirableGrants", resource: "", session_name: "" };
        table::kms_call(&subject, json!({"RetiringPrincipal": principal, "Limit": 1}))
    }

    /// Only the very refusal that AWS was recorded to give counts as `Unknown`. `url` is where the
    /// answer came from.
    pub fn read(principal: &str, answer: &Answer, url: &str) -> Result<Self, CallError> {
        let is_list = ["Grants", "Truncated"].iter().any(|mark| answer.marks.contains(*mark));
        match answer.refusal() {
            None if answer.status == 200 && is_list => Ok(Self::Known),
            None => Err(CallError::not_from_aws(url, answer.status)),
            Some(CallError::Refused { code, message, .. })
                if code == "InvalidArnException"
                    && message
                        == format!("ARN does not refer to a valid principal: {principal}") =>
            {
                Ok(Self::Unknown)
            }
            Some(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_recorded_answers_say_anything_of_a_principal() {
        let refusal = "ARN does not refer to a valid principal: arn:app";
        let cases = [
            (200, "Grants", None, Some(Lookup::Known)),
            (200, "html", None, None),
            (503, "Grants", None, None),
            (400, "{}", Some(("InvalidArnException", refusal)), Some(Lookup::Unknown)),
            (400, "{}", Some(("InvalidArnException", "Invalid arn")), None),
            (400, "{}", Some(("NotFoundException", refusal)), None),
        ];
        for (status, mark, error, expected) in cases {
            let error = error.map(|(code, message)| (code.to_owned(), message.to_owned()));
            let answer = Answer { status, error, marks: [mark.into()].into(), bucket_region: None };
            let read = Lookup::read("arn:app", &answer, "");
            assert_eq!(read.as_ref().is_err_and(CallError::is_from_gateway), status == 503);
            assert_eq!(read.ok(), expected, "{answer:?}");
        }
    }
}
