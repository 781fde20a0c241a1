//! The status line: what a gate is doing, in a few words.

use super::{Voice, checks};
use crate::readiness::{Activity, Input, show_duration};

pub fn status_line(voice: Voice<'_>, activity: &Activity<'_>) -> String {
    match activity {
        Activity::Retrying(repeated) => {
            format!("retrying `{}`: {}", repeated.action, repeated.error)
        }
        Activity::LookingUpTheCaller => "looking up the caller".to_owned(),
        Activity::ReadingIam => "reading the role from IAM".to_owned(),
        Activity::Awaiting(check) => format!("waiting: {}", checks::line(voice, check).words),
        Activity::Confirming(regions) => {
            format!("confirming with live calls in {}", voice.list(Input::Regions, regions))
        }
        Activity::AskingKms(regions) => {
            format!(
                "asking KMS in {} whether the role has arrived",
                voice.list(Input::Regions, regions)
            )
        }
        Activity::Holding(hold) => {
            format!("holding for {} after the last refusal", show_duration(*hold))
        }
        Activity::Settling => format!("settling for {}", show_duration(voice.spec.settle)),
    }
}
