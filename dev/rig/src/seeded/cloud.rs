//! The product's I/O trait on top of the simulator's world.

use std::time::Duration;

use async_trait::async_trait;
use iamready::policy::Key;
use iamready::readiness::probe::{Answer, Request};
use iamready::readiness::{
    CallError, Caller, Cloud, Config, Decision, ErrorKind, InstanceProfile, Network, Page,
    PolicyVersion, Role, Ruling, Secret, Session, Simulation, Trial,
};
use iamready_sim::{self as sim, AssumeRequest, Kms, World};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{CALL_TIMEOUT, CONTROL, Call, LOOKUP, Mishap, Seen, Shared};
use crate::engine::REGION;

/// The time of day at which every seeded world begins.
const EPOCH: Timestamp = Timestamp::constant(1_790_000_000, 0);

pub struct Simulated {
    scene: Shared,
    started: Instant,
    config: Config,
}

impl Simulated {
    pub fn new(scene: Shared, started: Instant) -> Self {
        let source_identity = {
            let scene = scene.lock();
            scene.world.source_identity(scene.key).map(str::to_owned)
        };
        Self {
            scene,
            started,
            config: Config {
                region: REGION.to_owned(),
                credentials: "the simulator".to_owned(),
                source_identity,
                ..Config::default()
            },
        }
    }

    /// `ask` gets the world, the time and the caller's key; `note` says what its answer showed.
    async fn call<T>(
        &self,
        action: &'static str,
        region: &str,
        ask: impl FnOnce(&mut World, Duration, &str) -> Result<T, sim::Error>,
        note: impl FnOnce(&T) -> Seen,
    ) -> Result<T, CallError> {
        let began = self.started.elapsed();
        let (index, outcome) = {
            let scene = &mut *self.scene.lock();
            scene.calls.push(Call { action, region: region.to_owned(), began, ended: None });
            let refused = |error: sim::Error| CallError::Refused {
                status: error.status,
                code: error.code,
                message: error.message,
            };
            let outcome = match (scene.mishap)(action, began) {
                None | Some(Mishap::Slow(_))
                    if [CONTROL, LOOKUP].contains(&action) && scene.world.kms() == Kms::Silent =>
                {
                    let (url, detail) =
                        (self.endpoint("kms", region), "nothing came within 8 s".to_owned());
                    Some((
                        CALL_TIMEOUT,
                        Err(CallError::Network { kind: Network::Timeout, url, detail }),
                    ))
                }
                None => Some((
                    scene.call_time,
                    ask(&mut scene.world, began, scene.key).map_err(refused),
                )),
                Some(Mishap::Slow(takes)) => {
                    Some((takes, ask(&mut scene.world, began, scene.key).map_err(refused)))
                }
                Some(Mishap::Fail(after, error)) => Some((after, Err(error))),
                Some(Mishap::Hang) => None,
            };
            (scene.calls.len() - 1, outcome)
        };
        let Some((takes, result)) = outcome else { return std::future::pending().await };
        sleep(takes).await;
        let seen = match &result {
            Ok(answer) => note(answer),
            Err(error @ CallError::Refused { code, .. })
                if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Missing)
                    || code == "InvalidArnException"
                    || action == "Use" && error.kind() == ErrorKind::BadKey =>
            {
                Seen::Refused(code.clone())
            }
            Err(_) => Seen::Error,
        };
        self.scene.lock().calls[index].ended = Some((self.started.elapsed(), seen));
        result
    }

    /// KMS's `ListRetirableGrants`.
    async fn look_up(&self, region: &str, request: &Request) -> Result<Answer, CallError> {
        let body: serde_json::Value = serde_json::from_str(&request.body).unwrap_or_default();
        let principal = body["RetiringPrincipal"].as_str().unwrap_or_default();
        let is_role = principal.contains(":assumed-role/") && !principal.contains("-control-");
        let ask = |world: &mut World, now, key: &str| {
            world.list_retirable_grants(now, region, key, principal)
        };
        let action = if is_role { LOOKUP } else { CONTROL };
        let listed = self.call(action, region, ask, |()| Seen::Allowed(true)).await;
        answered(
            listed,
            Answer { status: 200, marks: ["Grants".into()].into(), ..Answer::default() },
        )
    }

    async fn list(
        &self,
        action: &'static str,
        ask: impl FnOnce(&mut World, Duration, &str) -> Result<Vec<String>, sim::Error>,
    ) -> Result<Page<String>, CallError> {
        Ok(Page {
            items: self.call(action, "", ask, |items| Seen::Texts(items.clone())).await?,
            marker: None,
        })
    }

    async fn text(
        &self,
        action: &'static str,
        ask: impl FnOnce(&mut World, Duration, &str) -> Result<String, sim::Error>,
    ) -> Result<String, CallError> {
        self.call(action, "", ask, |text| Seen::Texts(vec![text.clone()])).await
    }
}

#[async_trait]
impl Cloud for Simulated {
    fn config(&self) -> &Config {
        &self.config
    }

    fn now(&self) -> Timestamp {
        EPOCH + self.started.elapsed()
    }

    fn endpoint(&self, service: &str, region: &str) -> String {
        format!("https://{service}.{region}.invalid")
    }

    async fn identify(&self, region: &str, session: Option<&Session>) -> Result<Caller, CallError> {
        let ask = |world: &mut World, now, key: &str| {
            let host = world.pick_host(region);
            world.caller_identity(
                now,
                host,
                session.map_or(key, |session| session.access_key.expose()),
            )
        };
        let note = |_: &_| {
            session.map_or(Seen::Allowed(true), |session| Seen::Session(session.role_id.clone()))
        };
        let identity = self
            .call(if session.is_some() { "Use" } else { "GetCallerIdentity" }, region, ask, note)
            .await?;
        Ok(Caller { arn: identity.arn, account: identity.account, user_id: identity.user_id })
    }

    async fn assume(&self, region: &str, trial: Trial<'_>) -> Result<Session, CallError> {
        let request = AssumeRequest {
            role_arn: trial.role_arn.to_owned(),
            session_name: trial.session_name.to_owned(),
            external_id: trial.external_id.map(|id| id.expose().to_owned()),
            policy: Some(trial.policy.to_owned()),
            duration_seconds: Some(900),
            ..AssumeRequest::default()
        };
        let ask = |world: &mut World, now, key: &str| {
            let host = world.pick_host(region);
            let session = world.assume_role(now, host, key, &request)?;
            Ok(Session {
                role_id: session.assumed_role_id.split(':').next().unwrap_or_default().to_owned(),
                access_key: Secret::new(session.access_key),
                secret_key: Secret::new(session.secret_key),
                token: Secret::new(session.token),
            })
        };
        self.call("AssumeRole", region, ask, |session| Seen::Session(session.role_id.clone())).await
    }

    /// Serves EC2's dry runs, and `ssm:GetParameter` for its control. The rest are tested over HTTP.
    async fn send(
        &self,
        region: &str,
        session: Option<&Session>,
        request: &Request,
    ) -> Result<Answer, CallError> {
        let Some(session) = session else { return self.look_up(region, request).await };
        let operation = request.body.split('&').find_map(|field| field.strip_prefix("Action="));
        let (action, resource, status, code) = match operation {
            Some(operation) => (format!("ec2:{operation}"), "*".to_owned(), 412, "DryRunOperation"),
            None => ("ssm:GetParameter".to_owned(), parameter(request), 400, "ParameterNotFound"),
        };
        let ask = |world: &mut World, now, _: &str| {
            let host = world.pick_host(region);
            world.authorize(now, host, session.access_key.expose(), &action, &resource)
        };
        let used = self.call("Use", region, ask, |()| Seen::Session(session.role_id.clone())).await;
        let error = Some((code.to_owned(), String::new()));
        answered(used, Answer { status, error, ..Answer::default() })
    }

    async fn role(&self, name: &str) -> Result<Role, CallError> {
        let note =
            |role: &sim::RoleInfo| Seen::Role { id: role.id.clone(), trust: role.trust.clone() };
        let role = self
            .call("GetRole", "", |world, now, key| world.get_role(now, key, name), note)
            .await?;
        Ok(Role {
            arn: role.arn,
            id: role.id,
            trust_policy: role.trust,
            boundary: role.boundary,
            created: Some(EPOCH + role.created),
            longest_session: Some(Duration::from_secs(role.longest_session.into())),
        })
    }

    async fn attached_policies(
        &self,
        role: &str,
        _: Option<String>,
    ) -> Result<Page<String>, CallError> {
        self.list("ListAttachedRolePolicies", |world, now, key| {
            world.list_attached_policies(now, key, role)
        })
        .await
    }

    async fn inline_policies(
        &self,
        role: &str,
        _: Option<String>,
    ) -> Result<Page<String>, CallError> {
        self.list("ListRolePolicies", |world, now, key| world.list_inline_policies(now, key, role))
            .await
    }

    async fn inline_document(&self, role: &str, policy: &str) -> Result<String, CallError> {
        self.text("GetRolePolicy", |world, now, key| {
            world.get_inline_policy(now, key, role, policy)
        })
        .await
    }

    async fn default_version(&self, policy_arn: &str) -> Result<PolicyVersion, CallError> {
        let ask = |world: &mut World, now, key: &str| {
            let version_id = world.get_default_version(now, key, policy_arn)?;
            Ok(PolicyVersion { policy_id: world.policy_life(now, policy_arn), version_id })
        };
        let note = |seen: &PolicyVersion| Seen::Texts(vec![seen.version_id.clone()]);
        self.call("GetPolicy", "", ask, note).await
    }

    async fn version_document(&self, policy_arn: &str, version: &str) -> Result<String, CallError> {
        self.text("GetPolicyVersion", |world, now, key| {
            world.get_policy_version(now, key, policy_arn, version)
        })
        .await
    }

    async fn instance_profile(&self, name: &str) -> Result<InstanceProfile, CallError> {
        let note = |profile: &sim::ProfileInfo| {
            Seen::Texts(profile.role.iter().map(|role| role.id.clone()).collect())
        };
        let profile = self
            .call(
                "GetInstanceProfile",
                "",
                |world, now, key| world.get_instance_profile(now, key, name),
                note,
            )
            .await?;
        Ok(InstanceProfile { arn: profile.arn, role: profile.role.map(|role| (role.arn, role.id)) })
    }

    async fn client_ids(&self, provider_arn: &str) -> Result<Vec<String>, CallError> {
        let ask =
            |world: &mut World, now, key: &str| world.get_oidc_provider(now, key, provider_arn);
        Ok(self.list("GetOpenIDConnectProvider", ask).await?.items)
    }

    async fn simulate(
        &self,
        asked: &Simulation<'_>,
        _: Option<String>,
    ) -> Result<Page<Ruling>, CallError> {
        let Simulation { role_arn, actions, resources, context } = *asked;
        let context: Vec<_> =
            context.entries().map(|(key, values)| (key.to_owned(), values.to_vec())).collect();
        let ask = |world: &mut World, now, key: &str| {
            world.simulate_each(now, key, role_arn, actions, resources, &context)
        };
        let note = |all: &Vec<Vec<sim::Simulated>>| {
            let mut all = all.iter().flatten();
            // The gate asks about a made-up action only for the keys listed beside its denial.
            match actions.iter().all(|action| action.starts_with("iamready:")) {
                true => Seen::Texts(all.flat_map(|one| one.missing_context.clone()).collect()),
                false => Seen::Allowed(all.all(|one| one.decision == sim::Decision::Allowed)),
            }
        };
        let answers = self.call("SimulatePrincipalPolicy", "", ask, note).await?;
        let rulings = actions
            .iter()
            .zip(answers)
            .flat_map(|(action, answers)| answers.into_iter().map(|answer| ruling(action, answer)));
        Ok(Page { items: rulings.collect(), marker: None })
    }
}

/// Over HTTP a refusal is an answer too.
fn answered(result: Result<(), CallError>, success: Answer) -> Result<Answer, CallError> {
    match result {
        Ok(()) => Ok(success),
        Err(CallError::Refused { status, code, message }) => {
            Ok(Answer { status, error: Some((code, message)), ..Answer::default() })
        }
        Err(error) => Err(error),
    }
}

/// The ARN of the parameter that a request asks for, without its version.
fn parameter(request: &Request) -> String {
    let body: serde_json::Value = serde_json::from_str(&request.body).unwrap_or_default();
    let name = body["Name"].as_str().and_then(|name| name.rsplit_once(':'));
    name.unwrap_or_default().0.to_owned()
}

fn ruling(action: &str, answer: sim::Simulated) -> Ruling {
    let decision = match answer.decision {
        sim::Decision::Allowed => Decision::Allowed,
        sim::Decision::ImplicitDeny => Decision::ImplicitDeny,
        sim::Decision::ExplicitDeny => Decision::ExplicitDeny,
    };
    Ruling {
        action: action.to_owned(),
        resource: Some(answer.resource),
        decision,
        overall: decision,
        policies: answer.matched_policies.into_iter().collect(),
        missing_context: answer.missing_context.into_iter().map(Key::new).collect(),
        outside_boundary: answer.allowed_by_boundary == Some(false),
        denied_by_organization: answer.allowed_by_organizations == Some(false),
    }
}
