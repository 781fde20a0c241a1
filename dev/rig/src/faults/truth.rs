//! What the role really was at each moment of a run, from the simulator, and which of that the
//! gate is certain to have seen.

use std::time::Duration;

use iamready::policy::Document;
use iamready::readiness::{Input, Spec};
use iamready_sim::RoleState;

use super::story::Story;
use crate::seeded::{Call, Seen, grant, trust};

/// The longest that the rate limit can put between two calls of one gate.
const TURN: Duration = Duration::from_millis(600);

pub struct Truth<'a> {
    story: &'a Story,
    /// Each state of the role, with the time from which it held.
    states: Vec<(Duration, Option<RoleState>)>,
}

/// Calls to IAM, from one `GetRole` to the next, that were all answered while nothing changed.
pub struct Sighting<'a> {
    pub began: Duration,
    pub ended: Duration,
    /// When the gate next called IAM, if it did.
    pub next: Option<Duration>,
    pub role: Option<&'a RoleState>,
}

impl<'a> Truth<'a> {
    pub fn of(story: &'a Story) -> Self {
        let state = |at: &Duration| (*at, story.scene.world.role_state(*at, "app"));
        let mut states: Vec<_> = story.writes.iter().map(state).collect();
        states.dedup_by(|later, earlier| later.1 == earlier.1);
        Self { story, states }
    }

    /// The states that a read between these times could have shown, a stale one included.
    pub fn visible(&self, from: Duration, to: Duration) -> Vec<Option<&RoleState>> {
        let oldest = from.checked_sub(self.story.staleness);
        let first = self.states.iter().rposition(|(at, _)| Some(*at) <= oldest);
        let states = self.states[first.unwrap_or(0)..].iter().take_while(|(at, _)| *at <= to);
        let before_time_began = first.is_none().then_some(None);
        before_time_began.into_iter().chain(states.map(|(_, role)| role.as_ref())).collect()
    }

    /// The first time, from `from` on, at which `holds` was true of the role.
    pub fn first(
        &self,
        from: Duration,
        holds: impl Fn(Option<&RoleState>) -> bool,
    ) -> Option<Duration> {
        let first = self.states.iter().rposition(|(at, _)| *at <= from).unwrap_or(0);
        let found = self.states[first..].iter().find(|(_, role)| holds(role.as_ref()));
        found.map(|(at, _)| from.max(*at))
    }

    pub fn sightings(&self) -> Vec<Sighting<'_>> {
        let iam: Vec<&Call> = self.story.scene.calls.iter().filter(|call| call.is_iam()).collect();
        let groups: Vec<&[&Call]> = iam.chunk_by(|_, next| next.action != "GetRole").collect();
        let sighting = |(index, calls): (usize, &&[&Call])| {
            let ends: Option<Vec<Duration>> = calls.iter().map(|call| answered_at(call)).collect();
            let (began, ended) = (calls[0].began, ends?.into_iter().max()?);
            let next = groups.get(index + 1).map(|next| next[0].began);
            let [role] = self.visible(began, ended)[..] else { return None };
            // A lone `GetRole` only closes a round, and the end of the wait can cut one short.
            let is_whole = (role.is_none() || calls.len() > 1)
                && (next.is_some() || ended + TURN <= self.story.report.waited);
            is_whole.then_some(Sighting { began, ended, next, role })
        };
        groups.iter().enumerate().filter_map(sighting).collect()
    }
}

/// When IAM said what it has, or that it has no such thing.
pub fn answered_at(call: &Call) -> Option<Duration> {
    match call.ended.as_ref()? {
        (_, Seen::Error) => None,
        (_, Seen::Refused(code)) if code != "NoSuchEntity" => None,
        (at, _) => Some(*at),
    }
}

pub fn admits_deployer(role: &RoleState) -> bool {
    role.trust == trust(true)
}

pub fn has_everything(spec: &Spec, role: Option<&RoleState>) -> bool {
    role.is_some_and(|role| Input::ALL.iter().all(|input| has(spec, *input, role) != Some(false)))
}

/// Whether the role has what this input names, or `None` if it names nothing.
pub fn has(spec: &Spec, input: Input, role: &RoleState) -> Option<bool> {
    fn all<T>(named: impl IntoIterator<Item = T>, has: impl Fn(T) -> bool) -> Option<bool> {
        named.into_iter().map(has).reduce(|all, one| all && one)
    }
    let is = |text: &str, wanted: &Document| Document::parse(text).as_ref() == Ok(wanted);
    let texts = || role.policies.values();
    match input {
        Input::RoleArn => Some(true),
        Input::RoleUniqueId => all(&spec.role_unique_id, |id| *id == role.id),
        Input::TrustedServices => {
            all(&spec.trusted_services, |service| role.trust.contains(&service.to_string()))
        }
        Input::TrustedPrincipals => all(&spec.trusted_principals, |_| admits_deployer(role)),
        Input::TrustPolicy => all(&spec.trust_policy, |wanted| is(&role.trust, wanted)),
        Input::PolicyArns => all(&spec.policy_arns, |arn| role.policies.contains_key(arn)),
        Input::InlinePolicyNames => {
            all(&spec.inline_policy_names, |name| role.policies.contains_key(name))
        }
        Input::PolicyDocuments => {
            all(&spec.policy_documents, |wanted| texts().any(|text| is(text, wanted)))
        }
        Input::MinPolicies => all(0..spec.min_policies, |index| index < role.policies.len()),
        Input::Permissions => {
            all(&spec.permissions, |named| texts().any(|text| *text == grant(&named.action)))
        }
        Input::InstanceProfile => {
            all(&spec.instance_profile, |profile| role.is_in_profile && profile.name() == "app")
        }
        _ => None,
    }
}
