//! A live attempt in one region: assume the role and use the new session, or ask KMS about it.

use std::sync::Arc;

use super::calls::Calls;
use super::kms::{NEW_CALLER, Unanswered};
use super::probe::{self, Answer, LIST_RETIRABLE_GRANTS, Lookup, Probe, Reading, Reply, Request};
use super::{
    ArrivalCheck, Caller, Distrust, Fault, Meaning, Question, Session, Setback, Spec, Trial,
};
use crate::policy::is_region;

#[derive(Clone, Debug)]
pub struct Attempt {
    pub question: Question,
    pub region: Arc<str>,
    pub subject: Subject,
    /// Ask what must get the opposite answer, to learn whether answers here mean anything.
    pub control: bool,
}

/// The role that is asked about, and who asks.
#[derive(Clone, Debug)]
pub struct Subject {
    pub caller: Caller,
    pub role_arn: String,
    /// The id that the role must have, if that is known.
    pub role_id: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The attempt did all that was asked. STS also says for which role id.
    Success(Option<String>),
    SetBack(Setback),
    /// Every control call got the answer that it must, so the others can be believed.
    ControlHeld,
    Distrusted(Distrust),
    /// This probe gave its authorised answer to a session that allows nothing.
    ControlBroken(Box<Probe>),
    /// No answer about the role came from this action.
    Failed(&'static str, Fault),
    /// It was stopped, as what IAM now shows calls for no attempt.
    Withdrawn,
}

pub const ASSUME_ROLE: &str = "sts:AssumeRole";
pub const GET_CALLER_IDENTITY: &str = "sts:GetCallerIdentity";

impl Attempt {
    pub async fn run(self, calls: &Calls<'_>, spec: &Spec) -> Outcome {
        match &self.question {
            Question::Trial(probes) => self.try_role(calls, spec, probes).await,
            Question::Arrival => self.look_up(calls, spec).await.unwrap_or_else(|why| match why {
                Unanswered::Distrusted(distrust) => Outcome::Distrusted(distrust),
                Unanswered::Failed(fault) => Outcome::Failed(LIST_RETIRABLE_GRANTS, fault),
            }),
        }
    }

    async fn look_up(&self, calls: &Calls<'_>, spec: &Spec) -> Result<Outcome, Unanswered> {
        let (kms, Subject { caller, role_arn, .. }) = (calls.link.kms(&self.region), &self.subject);
        if self.control {
            // The controls begin with `settle`, so waiting for that long delays nothing.
            let patience = match spec.arrival_check {
                ArrivalCheck::Required if !spec.once => NEW_CALLER,
                _ => NEW_CALLER.min(spec.settle),
            };
            return kms.control(calls, caller, patience).await.map(|()| Outcome::ControlHeld);
        }
        let name = role_arn.rsplit('/').next().unwrap_or_default();
        Ok(match kms.look_up(calls, &caller.session_of(name, &spec.session_name)).await? {
            Lookup::Known => Outcome::Success(None),
            Lookup::Unknown => Outcome::SetBack(Setback::NotArrived),
        })
    }

    /// A control runs the probes that need one under a session that allows nothing.
    async fn try_role(&self, calls: &Calls<'_>, spec: &Spec, probes: &[Probe]) -> Outcome {
        let cloud = &calls.link.cloud;
        let policy = probe::session_policy(if self.control { &[] } else { probes });
        let trial = Trial {
            role_arn: &self.subject.role_arn,
            session_name: &spec.session_name,
            external_id: spec.external_id.as_ref(),
            policy: &policy,
        };
        let session = match calls.sts(cloud.assume(&self.region, trial)).await {
            Ok(session) => session,
            Err(fault) if fault.meaning() == Meaning::Denied => {
                calls.forget_trouble(|trouble| !trouble.is_of_iam());
                return Outcome::SetBack(Setback::NotAssumed(fault));
            }
            Err(fault) => return Outcome::Failed(ASSUME_ROLE, fault),
        };
        if self.subject.role_id.as_ref().is_some_and(|id| *id != session.role_id) {
            return Outcome::SetBack(Setback::AnotherRole(session.role_id));
        }
        let identify = || calls.sts(cloud.identify(&self.region, Some(&session)));
        let passing =
            |result: &Result<Caller, Fault>| result.clone().err().filter(Fault::is_passing);
        // STS can issue credentials that its other hosts do not accept yet.
        if probes.is_empty()
            && let Err(fault) = calls.persist(GET_CALLER_IDENTITY, identify, passing).await
        {
            return session_failed(GET_CALLER_IDENTITY, fault);
        }
        for probe in probes.iter().filter(|probe| !self.control || probe.recipe.needs_control) {
            match (self.read(calls, &session, probe).await, self.control) {
                (Reading::Authorised, false) | (Reading::Denied(_), true) => {}
                (Reading::Authorised, true) => return Outcome::ControlBroken(probe.clone().into()),
                (Reading::Denied(seen), false) => {
                    return Outcome::SetBack(Setback::ProbeDenied(probe.clone().into(), seen));
                }
                (Reading::Inconclusive(seen), _) => {
                    return Outcome::SetBack(Setback::Inconclusive(probe.clone().into(), seen));
                }
                (Reading::Failed(fault), _) => return session_failed(probe.recipe.action, fault),
            }
        }
        if self.control { Outcome::ControlHeld } else { Outcome::Success(Some(session.role_id)) }
    }

    async fn read(&self, calls: &Calls<'_>, session: &Session, probe: &Probe) -> Reading {
        let region = probe.region.as_deref().unwrap_or(&self.region);
        let read = || async {
            let (mut request, mut tried) = (probe.request.clone(), 0);
            loop {
                let answer = match send(calls, session, region, &request).await {
                    Ok(answer) => answer,
                    Err(fault) => return Reading::Failed(fault),
                };
                let Some(next) = probe.reworded(&answer, tried) else { return probe.read(&answer) };
                (request, tried) = (next, tried + 1);
            }
        };
        let passing = |reading: &Reading| match reading {
            Reading::Failed(fault) if fault.is_passing() => Some(fault.clone()),
            Reading::Inconclusive(Reply::Status(status @ (429 | 500..))) => {
                let url = calls.link.cloud.endpoint(probe.request.service.name, region);
                Some(Fault::not_from_aws(url, *status))
            }
            _ => None,
        };
        calls.persist(probe.recipe.action, read, passing).await
    }
}

/// A bucket's ARN has no region. Asked in the wrong one, S3 names the right one: always for the
/// bucket itself, and sometimes for an object.
async fn send(
    calls: &Calls<'_>,
    session: &Session,
    region: &str,
    request: &Request,
) -> Result<Answer, Fault> {
    let answer = send_once(calls, session, region, request).await?;
    if request.bucket.is_none() || !matches!(answer.status, 301 | 307 | 400) {
        return Ok(answer);
    }
    let mut home = answer.bucket_region.clone();
    if home.is_none() && !request.path.is_empty() {
        let bucket = Request { path: String::new(), ..request.clone() };
        home = send_once(calls, session, region, &bucket).await?.bucket_region;
    }
    match home.filter(|home| home != region && is_region(home)) {
        Some(home) => send_once(calls, session, &home, request).await,
        None => Ok(answer),
    }
}

/// A probe's throttling comes as an answer, not as a fault.
async fn send_once(
    calls: &Calls<'_>,
    session: &Session,
    region: &str,
    request: &Request,
) -> Result<Answer, Fault> {
    let pace = calls.link.probes(request.service.name, region);
    calls.turn(request.service.name, &pace).await;
    let result = calls.link.cloud.send(region, Some(session), request).await;
    pace.record(result.as_ref().is_ok_and(Answer::is_throttling));
    result
}

/// A host that does not know the role yet does not know its sessions' keys either.
fn session_failed(action: &'static str, fault: Fault) -> Outcome {
    match fault.meaning() {
        Meaning::BadKey | Meaning::Denied => Outcome::SetBack(Setback::SessionRefused(fault)),
        _ => Outcome::Failed(action, fault),
    }
}
