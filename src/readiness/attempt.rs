//! A live attempt: assume the role in one region, then use the new session.

use std::sync::Arc;

use super::probe::{self, Probe, Reading};
use super::{Fault, Link, Meaning, Session, Spec, Trial};
use crate::policy::{is_region, quote};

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
        let send =
            async |region: &str| link.live(link.cloud.send(region, session, &probe.request)).await;
        let region = probe.region.as_deref().unwrap_or(&self.region);
        let answer = match send(region).await {
            // A bucket's ARN has no region; S3 names it when asked in another.
            Ok(answer) => match answer
                .bucket_region
                .as_deref()
                .filter(|home| *home != region && answer.status != 200)
            {
                Some(home) if is_region(home) => send(home).await,
                Some(home) => {
                    return Reading::Inconclusive(format!("S3 named the region {}", quote(home)));
                }
                None => Ok(answer),
            },
            failed => failed,
        };
        answer.map_or_else(Reading::Failed, |answer| probe.read(&answer))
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
