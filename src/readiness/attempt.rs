//! A live attempt: assume the role in one region, then use the new session.

use std::sync::Arc;

use super::probe::{self, Answer, Probe, Reading, Request};
use super::{Fault, Link, Meaning, Session, Spec, Trial};
use crate::policy::is_region;

#[derive(Clone, Debug)]
pub struct Attempt {
    pub role_arn: Arc<str>,
    /// The id that the role must have, if that is known.
    pub role_id: Option<String>,
    pub region: Arc<str>,
    pub probes: Arc<[Probe]>,
    /// Run the probes that need a control under a session that allows nothing. Each must be denied.
    pub control: bool,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// STS issued credentials for this role id, and they did all that was asked.
    Success(String),
    /// STS issued credentials for this other id, which were not used.
    AnotherRole(String),
    /// `by_probe` is false when the role could not be assumed or its session was not known.
    Denied { seen: String, by_probe: bool },
    /// A probe got an answer that shows nothing either way.
    Inconclusive(String),
    /// Every control call was denied, so the probes can be believed.
    ControlHeld,
    /// This probe gave its authorised answer to a session that allows nothing.
    ControlBroken(String),
    /// No answer about the role came from this action.
    Failed(&'static str, Fault),
    /// It was stopped, as what IAM now shows calls for no attempt.
    Withdrawn,
}

pub const ASSUME_ROLE: &str = "sts:AssumeRole";
pub const GET_CALLER_IDENTITY: &str = "sts:GetCallerIdentity";

impl Attempt {
    pub async fn run(self, link: &Link, spec: &Spec) -> Outcome {
        let policy = probe::session_policy(if self.control { &[] } else { &self.probes });
        let trial = Trial {
            role_arn: &self.role_arn,
            session_name: &spec.session_name,
            external_id: spec.external_id.as_ref(),
            policy: &policy,
        };
        let session = match link.live(link.cloud.assume(&self.region, trial)).await {
            Ok(session) => session,
            Err(fault) if fault.meaning() == Meaning::Denied => {
                return Outcome::Denied { seen: fault.to_string(), by_probe: false };
            }
            Err(fault) => return Outcome::Failed(ASSUME_ROLE, fault),
        };
        if self.role_id.as_ref().is_some_and(|id| *id != session.role_id) {
            return Outcome::AnotherRole(session.role_id);
        }
        // STS can issue credentials that its other hosts do not accept yet.
        if self.probes.is_empty()
            && let Err(fault) = link.live(link.cloud.identify(&self.region, Some(&session))).await
        {
            return session_failed(GET_CALLER_IDENTITY, fault);
        }
        for probe in self.probes.iter().filter(|probe| !self.control || probe.recipe.needs_control)
        {
            match (self.read(link, &session, probe).await, self.control) {
                (Reading::Authorised, false) | (Reading::Denied(_), true) => {}
                (Reading::Authorised, true) => return Outcome::ControlBroken(probe.to_string()),
                (Reading::Denied(seen), false) => {
                    return Outcome::Denied { seen: format!("{probe}: {seen}"), by_probe: true };
                }
                (Reading::Inconclusive(seen), _) => {
                    return Outcome::Inconclusive(format!("{probe}: {seen}"));
                }
                (Reading::Failed(fault), _) => return session_failed(probe.recipe.action, fault),
            }
        }
        if self.control { Outcome::ControlHeld } else { Outcome::Success(session.role_id) }
    }

    async fn read(&self, link: &Link, session: &Session, probe: &Probe) -> Reading {
        let region = probe.region.as_deref().unwrap_or(&self.region);
        send(link, session, region, &probe.request)
            .await
            .map_or_else(Reading::Failed, |answer| probe.read(&answer))
    }
}

/// A bucket's ARN has no region. Asked in the wrong one, S3 names the right one: always for the
/// bucket itself, and sometimes for an object.
async fn send(
    link: &Link,
    session: &Session,
    region: &str,
    request: &Request,
) -> Result<Answer, Fault> {
    let answer = link.live(link.cloud.send(region, session, request)).await?;
    if request.bucket.is_none() || !matches!(answer.status, 301 | 307 | 400) {
        return Ok(answer);
    }
    let mut home = answer.bucket_region.clone();
    if home.is_none() && !request.path.is_empty() {
        let bucket = Request { path: String::new(), ..request.clone() };
        home = link.live(link.cloud.send(region, session, &bucket)).await?.bucket_region;
    }
    match home.filter(|home| home != region && is_region(home)) {
        Some(home) => link.live(link.cloud.send(&home, session, request)).await,
        None => Ok(answer),
    }
}

/// A host that does not know the role yet does not know its sessions' keys either.
fn session_failed(action: &'static str, fault: Fault) -> Outcome {
    match fault.meaning() {
        Meaning::BadKey | Meaning::Denied => Outcome::Denied {
            seen: format!("the new session was not accepted: {fault}"),
            by_probe: false,
        },
        _ => Outcome::Failed(action, fault),
    }
}
