//! Ground truth, which no caller of AWS could learn. It ignores flapping and draws no randomness.
//! A host that remembers refusing a role counts as behind.

use std::collections::BTreeMap;
use std::time::Duration;

use super::entities::{locate, profile_key};
use super::lag::HOSTS;
use super::{Host, RoleInfo, View, World};

/// A role as IAM has it at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoleState {
    pub id: String,
    pub trust: String,
    /// The text of each policy, by an inline policy's name or a managed policy's ARN.
    pub policies: BTreeMap<String, String>,
    /// The instance profile of the role's name holds it.
    pub is_in_profile: bool,
}

impl World {
    pub fn role_state(&self, now: Duration, role: &str) -> Option<RoleState> {
        let (view, (account, name)) = (View::current(now), locate(role));
        let index = self.current_role(now, role).ok()?;
        let RoleInfo { id, trust, .. } = self.role_info(view, index);
        let policies = self.role_policies(view, index);
        let policies = policies.map(|(name, policy)| (name.to_owned(), policy.text.clone()));
        let profile = self.profile(view, account, name);
        let is_in_profile = profile.is_ok_and(|profile| profile.role == Some(index));
        Some(RoleState { id, trust, policies: policies.collect(), is_in_profile })
    }

    /// When the last host has every write to the role and its policies, future-dated ones included.
    pub fn settled_at(&mut self, region: &str, role: &str) -> Duration {
        let times = self.hosts(region).map(|host| self.caught_up_at(host, role, Duration::MAX));
        times.into_iter().max().unwrap_or_default()
    }

    /// The share of the region's hosts that still lack one of those writes.
    pub fn share_behind(&mut self, now: Duration, region: &str, role: &str) -> f64 {
        let hosts = self.hosts(region).into_iter();
        let behind = hosts.filter(|&host| self.caught_up_at(host, role, Duration::MAX) > now);
        behind.count() as f64 / HOSTS as f64
    }

    /// When the last host has every write to the instance profile.
    pub fn profile_settled_at(&mut self, region: &str, profile: &str) -> Duration {
        let (account, name) = locate(profile);
        let hosts = self.hosts(region);
        let history = self.profiles.get(&profile_key(account, name));
        let times = hosts
            .map(|host| history.map(|history| history.last(&self.lags, Duration::MAX, host).0));
        times.into_iter().flatten().max().unwrap_or_default()
    }

    /// Whether even the slowest host would let the service assume the role.
    pub fn assumable_everywhere(
        &mut self,
        now: Duration,
        region: &str,
        service: &str,
        role_arn: &str,
    ) -> bool {
        let hosts = self.hosts(region);
        hosts.iter().all(|&host| {
            self.forgets_at(host, role_arn) <= now
                && self.trusts_service(View::steady(now, host), service, role_arn)
        })
    }

    /// Whether every write so far to the role and its policies has reached the slowest host.
    pub fn in_force_everywhere(&mut self, now: Duration, region: &str, role: &str) -> bool {
        self.hosts(region).iter().all(|&host| self.caught_up_at(host, role, now) <= now)
    }

    pub fn has_a_policy(&self, now: Duration, role: &str) -> bool {
        self.current_role(now, role)
            .is_ok_and(|role| self.role_policies(View::current(now), role).next().is_some())
    }

    /// The ARN of the profile's role, if every host shows the profile as IAM does.
    pub fn profile_role_everywhere(
        &mut self,
        now: Duration,
        region: &str,
        profile: &str,
    ) -> Option<String> {
        let (account, name) = locate(profile);
        let hosts = self.hosts(region);
        let role_in = |view| self.profile(view, account, name).ok()?.role;
        let role = role_in(View::current(now))?;
        let arrived = hosts.iter().all(|&host| role_in(View::steady(now, host)) == Some(role));
        arrived.then(|| self.roles[role].arn.clone())
    }

    fn caught_up_at(&self, host: Host, role: &str, until: Duration) -> Duration {
        let (account, name) = locate(role);
        let Some(index) = self.name_index(account, name) else {
            return Duration::ZERO;
        };
        let lags = &self.lags;
        let (mut latest, bearer) = self.role_names[index].bearer.last(lags, until, host);
        latest = latest.max(self.forgets_at(host, role));
        let Some(role) = bearer.map(|&index| &self.roles[index]) else {
            return latest;
        };
        let document_at = |arn: &str| {
            self.policies
                .get(arn)
                .map_or(Duration::ZERO, |history| history.last(lags, until, host).0)
        };
        latest = latest.max(role.trust_edits.last(lags, until, host).0);
        for (_, history) in &role.inline.0 {
            latest = latest.max(history.last(lags, until, host).0);
        }
        for (arn, history) in &role.attached.0 {
            let (at, attached) = history.last(lags, until, host);
            latest = latest.max(at).max(attached.map_or(at, |()| document_at(arn)));
        }
        let (at, boundary) = role.boundary.last(lags, until, host);
        latest.max(at).max(boundary.map_or(at, |arn| document_at(arn)))
    }
}
