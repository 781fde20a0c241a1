//! The status line: what a gate is doing, in a few words.

use crate::policy::list;
use crate::readiness::{Activity, Spec, show_duration};

pub fn status_line(spec: &Spec, activity: &Activity<'_>) -> String {
    match activity {
        Activity::Retrying(trouble) => format!("retrying `{}`: {}", trouble.action, trouble.fault),
        Activity::LookingUpTheCaller => "looking up the caller".to_owned(),
        Activity::ReadingIam => "reading the role from IAM".to_owned(),
        Activity::Awaiting(check) => {
            let problem = check.verdict.problem();
            format!("waiting: {}", problem.map_or("", |problem| &problem.headline))
        }
        Activity::Confirming(regions) => format!("confirming with live calls in {}", list(regions)),
        Activity::AskingKms(regions) => {
            format!("asking KMS in {} whether the role has arrived", list(regions))
        }
        Activity::Holding(hold) => {
            format!("holding for {} after the last refusal", show_duration(*hold))
        }
        Activity::Settling => format!("settling for {}", show_duration(spec.settle)),
    }
}
