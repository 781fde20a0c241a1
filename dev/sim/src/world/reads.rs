//! IAM's read calls. They have no lag, and see only the caller's account.

use std::time::Duration;

use super::entities::locate;
use super::{Managed, ProfileInfo, RoleInfo, View, World};
use crate::Error;

impl World {
    pub fn get_role(&mut self, now: Duration, key: &str, name: &str) -> Result<RoleInfo, Error> {
        let (view, role) = self.read_role(now, key, "iam:GetRole", name)?;
        Ok(self.role_info(view, role))
    }

    /// The policies' ARNs.
    pub fn list_attached_policies(
        &mut self,
        now: Duration,
        key: &str,
        role: &str,
    ) -> Result<Vec<String>, Error> {
        let (view, role) = self.read_role(now, key, "iam:ListAttachedRolePolicies", role)?;
        Ok(self.roles[role]
            .attached
            .all_seen(&self.lags, view)
            .map(|(arn, ())| arn.to_owned())
            .collect())
    }

    pub fn list_inline_policies(
        &mut self,
        now: Duration,
        key: &str,
        role: &str,
    ) -> Result<Vec<String>, Error> {
        let (view, role) = self.read_role(now, key, "iam:ListRolePolicies", role)?;
        Ok(self.roles[role]
            .inline
            .all_seen(&self.lags, view)
            .map(|(name, _)| name.to_owned())
            .collect())
    }

    pub fn get_inline_policy(
        &mut self,
        now: Duration,
        key: &str,
        role: &str,
        policy_name: &str,
    ) -> Result<String, Error> {
        let (view, role) = self.read_role(now, key, "iam:GetRolePolicy", role)?;
        match self.roles[role].inline.seen(policy_name, &self.lags, view) {
            Some(policy) => Ok(policy.text.clone()),
            None => Err(Error::no_such_entity(format!(
                "The role policy with name {policy_name} cannot be found."
            ))),
        }
    }

    /// GetPolicy, reduced to the default version's id.
    pub fn get_default_version(
        &mut self,
        now: Duration,
        key: &str,
        policy_arn: &str,
    ) -> Result<String, Error> {
        Ok(format!("v{}", self.read_policy(now, key, "iam:GetPolicy", policy_arn)?.default))
    }

    /// Tells a policy from an earlier one under the same ARN, as its `PolicyId` does.
    pub fn policy_life(&self, now: Duration, policy_arn: &str) -> String {
        let policy = self.policies.seen(policy_arn, &self.lags, View::current(now));
        format!("{policy_arn}@{:?}", policy.map(|policy| policy.created))
    }

    pub fn get_policy_version(
        &mut self,
        now: Duration,
        key: &str,
        policy_arn: &str,
        version: &str,
    ) -> Result<String, Error> {
        let managed = self.read_policy(now, key, "iam:GetPolicyVersion", policy_arn)?;
        let policy = managed.version(managed.number(version)?);
        Ok(policy.map(|policy| policy.text.clone()).unwrap_or_default())
    }

    pub fn get_instance_profile(
        &mut self,
        now: Duration,
        key: &str,
        name: &str,
    ) -> Result<ProfileInfo, Error> {
        let resource = self.profile_arn(now, self.account_of(key), name);
        let view = self.admit_read(now, key, "iam:GetInstanceProfile", &resource)?;
        Ok(self.profile_info(view, self.profile(view, self.account_of(key), name)?))
    }

    /// GetOpenIDConnectProvider, reduced to the provider's client ids.
    pub fn get_oidc_provider(
        &mut self,
        now: Duration,
        key: &str,
        arn: &str,
    ) -> Result<Vec<String>, Error> {
        let view = self.admit_read(now, key, "iam:GetOpenIDConnectProvider", arn)?;
        let seen = self.oidc_providers.seen(arn, &self.lags, view);
        seen.filter(|_| locate(arn).0 == self.account_of(key)).cloned().ok_or_else(|| {
            Error::no_such_entity(format!("OpenIDConnect Provider not found for arn {arn}"))
        })
    }

    pub(crate) fn list_profiles_for_role(
        &mut self,
        now: Duration,
        key: &str,
        role: &str,
    ) -> Result<Vec<ProfileInfo>, Error> {
        let (view, role) = self.read_role(now, key, "iam:ListInstanceProfilesForRole", role)?;
        let holding = self
            .profiles
            .all_seen(&self.lags, view)
            .filter(|(_, profile)| profile.role == Some(role));
        Ok(holding.map(|(_, profile)| self.profile_info(view, profile)).collect())
    }

    pub(crate) fn read_policy(
        &mut self,
        now: Duration,
        key: &str,
        action: &str,
        arn: &str,
    ) -> Result<&Managed, Error> {
        let view = self.admit_read(now, key, action, arn)?;
        let (owner, _) = locate(arn);
        if owner != "aws" && owner != self.account_of(key) {
            return Err(Error::no_such_entity(format!("Policy {arn} was not found.")));
        }
        self.managed(view, arn)
    }

    /// Checks the key, the rate and the caller's permission, as every IAM call does.
    pub(crate) fn admit(
        &mut self,
        now: Duration,
        key: &str,
        action: &str,
        resource: &str,
    ) -> Result<(), Error> {
        let view = View::current(now);
        let permitted = self.permit(view, self.caller(now, view, key)?, action, resource);
        if self.iam_rate.as_mut().is_some_and(|bucket| !bucket.take(now)) {
            return Err(Error::throttling());
        }
        permitted
    }

    pub(super) fn admit_read(
        &mut self,
        now: Duration,
        key: &str,
        action: &str,
        resource: &str,
    ) -> Result<View, Error> {
        self.admit(now, key, action, resource)?;
        Ok(self.stale_reads.view(&mut self.rng, now, None))
    }

    /// The ARN that a call by name is authorised against: with its path, if the role exists.
    pub(crate) fn role_arn(&self, now: Duration, account: &str, name: &str) -> String {
        match self.role_named(View::current(now), account, name) {
            Ok(role) => self.roles[role].arn.clone(),
            Err(_) => self.iam_arn(account, "role", name),
        }
    }

    pub(crate) fn profile_arn(&self, now: Duration, account: &str, name: &str) -> String {
        match self.profile(View::current(now), account, name) {
            Ok(profile) => profile.arn.clone(),
            Err(_) => self.iam_arn(account, "instance-profile", name),
        }
    }

    fn read_role(
        &mut self,
        now: Duration,
        key: &str,
        action: &str,
        name: &str,
    ) -> Result<(View, usize), Error> {
        let resource = self.role_arn(now, self.account_of(key), name);
        let view = self.admit_read(now, key, action, &resource)?;
        super::sts::check_text("roleName", name, 1..=64, "")?;
        Ok((view, self.role_named(view, self.account_of(key), name)?))
    }
}
