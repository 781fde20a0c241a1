//! A live attempt in one region: assume the role and use the new session, or ask KMS about it.

use super::calls::Calls;
use super::kms::{NEW_CALLER, Unanswered};
use crate::policy::is_region;
use crate::readiness::attempt::{ASSUME_ROLE, Attempt, GET_CALLER_IDENTITY, Outcome, Subject};
use crate::readiness::probe::{
    self, Answer, LIST_RETIRABLE_GRANTS, Lookup, Probe, Reading, Reply, Request,
};
use crate::readiness::{
    ArrivalCheck, CallError, Caller, ErrorKind, Question, Refusal, Session, Spec, Trial,
};

impl Attempt {
    pub async fn run(self, calls: &Calls<'_>, spec: &Spec) -> Outcome {
        match &self.question {
            Question::Trial(probes) => self.try_role(calls, spec, probes).await,
            Question::Arrival => self.look_up(calls, spec).await.unwrap_or_else(|why| match why {
                Unanswered::Distrusted(distrust) => Outcome::Distrusted(distrust),
                Unanswered::Failed(error) => Outcome::Failed(LIST_RETIRABLE_GRANTS, error),
            }),
        }
    }

    async fn look_up(&self, calls: &Calls<'_>, spec: &Spec) -> Result<Outcome, Unanswered> {
        let (kms, Subject { caller, role_arn, .. }) =
            (calls.client.kms(&self.region), &self.subject);
        if self.control {
            // The controls begin with `settle`, so waiting for that long delays nothing.
            let patience = match spec.arrival_check {
                ArrivalCheck::Required if spec.effort.asks_again => NEW_CALLER,
                _ => NEW_CALLER.min(spec.settle),
            };
            return kms.control(calls, caller, patience).await.map(|()| Outcome::ControlHeld);
        }
        let name = role_arn.rsplit('/').next().unwrap_or_default();
        Ok(match kms.look_up(calls, &caller.session_of(name, &spec.session_name)).await? {
            Lookup::Known => Outcome::Success(None),
            Lookup::Unknown => Outcome::Refused(Refusal::NotArrived),
        })
    }

    /// A control runs the probes that need one under a session that allows nothing.
    async fn try_role(&self, calls: &Calls<'_>, spec: &Spec, probes: &[Probe]) -> Outcome {
        let cloud = &calls.client.cloud;
        let policy = probe::session_policy(if self.control { &[] } else { probes });
        let trial = Trial {
            role_arn: &self.subject.role_arn,
            session_name: &spec.session_name,
            external_id: spec.external_id.as_ref(),
            policy: &policy,
        };
        let session = match calls.sts(cloud.assume(&self.region, trial)).await {
            Ok(session) => session,
            Err(error) if error.kind() == ErrorKind::Denied => {
                calls.forget_error(|repeated| !repeated.is_of_iam());
                return Outcome::Refused(Refusal::NotAssumed(error));
            }
            Err(error) => return Outcome::Failed(ASSUME_ROLE, error),
        };
        if self.subject.role_id.as_ref().is_some_and(|id| *id != session.role_id) {
            return Outcome::Refused(Refusal::AnotherRole(session.role_id));
        }
        let identify = || calls.sts(cloud.identify(&self.region, Some(&session)));
        let transient = |result: &Result<Caller, CallError>| {
            result.clone().err().filter(CallError::is_transient)
        };
        // STS can issue credentials that its other hosts do not accept yet.
        if probes.is_empty()
            && let Err(error) = calls.retry(GET_CALLER_IDENTITY, identify, transient).await
        {
            return session_failed(GET_CALLER_IDENTITY, error);
        }
        for probe in probes.iter().filter(|probe| !self.control || probe.recipe.needs_control) {
            match (self.read(calls, &session, probe).await, self.control) {
                (Reading::Authorised, false) | (Reading::Denied(_), true) => {}
                (Reading::Authorised, true) => return Outcome::ControlBroken(probe.clone().into()),
                (Reading::Denied(seen), false) => {
                    return Outcome::Refused(Refusal::ProbeDenied(probe.clone().into(), seen));
                }
                (Reading::Inconclusive(seen), _) => {
                    return Outcome::Refused(Refusal::Inconclusive(probe.clone().into(), seen));
                }
                (Reading::Failed(error), _) => return session_failed(probe.recipe.action, error),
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
                    Err(error) => return Reading::Failed(error),
                };
                let Some(next) = probe.reworded(&answer, tried) else { return probe.read(&answer) };
                (request, tried) = (next, tried + 1);
            }
        };
        let transient = |reading: &Reading| match reading {
            Reading::Failed(error) if error.is_transient() => Some(error.clone()),
            Reading::Inconclusive(Reply::Status(status @ (429 | 500..))) => {
                let url = calls.client.cloud.endpoint(probe.request.service.name, region);
                Some(CallError::not_from_aws(url, *status))
            }
            _ => None,
        };
        calls.retry(probe.recipe.action, read, transient).await
    }
}

/// A bucket's ARN has no region. Asked in the wrong one, S3 names the right one: always for the
/// bucket itself, and sometimes for an object.
async fn send(
    calls: &Calls<'_>,
    session: &Session,
    region: &str,
    request: &Request,
) -> Result<Answer, CallError> {
    let answer = send_once(calls, session, region, request).await?;
    if request.bucket.is_none() || !matches!(answer.status, 301 | 307 | 400) {
        return Ok(answer);
    }
    let mut config = answer.bucket_region.clone();
    if config.is_none() && !request.path.is_empty() {
        let bucket = Request { path: String::new(), ..request.clone() };
        config = send_once(calls, session, region, &bucket).await?.bucket_region;
    }
    match config.filter(|config| config != region && is_region(config)) {
        Some(config) => send_once(calls, session, &config, request).await,
        None => Ok(answer),
    }
}

/// A probe's throttling comes as an answer, not as a fault.
async fn send_once(
    calls: &Calls<'_>,
    session: &Session,
    region: &str,
    request: &Request,
) -> Result<Answer, CallError> {
    let limiter = calls.client.probes(request.service.name, region);
    calls.turn(request.service.name, &limiter).await;
    let result = calls.client.cloud.send(region, Some(session), request).await;
    limiter.record(result.as_ref().is_ok_and(Answer::is_throttling));
    result
}

/// A host that does not know the role yet does not know its sessions' keys either.
fn session_failed(action: &'static str, error: CallError) -> Outcome {
    match error.kind() {
        ErrorKind::BadKey | ErrorKind::Denied => Outcome::Refused(Refusal::SessionRefused(error)),
        _ => Outcome::Failed(action, error),
    }
}
