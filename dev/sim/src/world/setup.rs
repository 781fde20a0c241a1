//! Writes for setting a scene. They take no caller, and panic where AWS would refuse.
//!
//! Each takes a name in the default account, with or without a path, or a full ARN. A write may be
//! dated in the future, but not before whatever it refers to.

use std::time::Duration;

use serde_json::json;

use super::access::User;
use super::lag::Pace;
use super::{ACCOUNT, RoleInfo, View, World};
use crate::Error;
use crate::policy::Policy;

#[track_caller]
fn must<T>(outcome: Result<T, Error>) -> T {
    match outcome {
        Ok(value) => value,
        Err(error) => panic!("the simulator refused a set-up write: {error}"),
    }
}

impl World {
    /// Gives the user's ARN. A user has no lag. One with a key already in use replaces its holder.
    #[track_caller]
    pub fn add_user(
        &mut self,
        name: &str,
        account: &str,
        access_key: &str,
        secret_key: &str,
        policy: &str,
    ) -> String {
        let arn = self.iam_arn(account, "user", name);
        let user = User {
            arn: arn.clone(),
            name: name.trim_start_matches('/').to_owned(),
            account: account.to_owned(),
            id: self.new_id("AIDA"),
            access_key: access_key.to_owned(),
            secret_key: secret_key.to_owned(),
            policy: must(Policy::parse(policy)),
            may_assume: true,
        };
        self.users.retain(|user| user.access_key != access_key);
        self.users.push(user);
        arn
    }

    /// Keys of the default account's root user, whom `policy` limits as an organisation would.
    #[track_caller]
    pub fn add_root_user(&mut self, access_key: &str, secret_key: &str, policy: &str) -> String {
        let arn = format!("arn:{}:iam::{ACCOUNT}:root", self.partition);
        self.add_non_assuming(arn, ACCOUNT.to_owned(), [access_key, secret_key], policy)
    }

    /// Keys as `GetFederationToken` issues them. AWS lets those make no IAM call at all.
    #[track_caller]
    pub fn add_federated_user(&mut self, name: &str, access_key: &str, secret_key: &str) -> String {
        let arn = format!("arn:{}:sts::{ACCOUNT}:federated-user/{name}", self.partition);
        let policy = r#"{"Statement":{"Effect":"Allow","NotAction":"iam:*","Resource":"*"}}"#;
        self.add_non_assuming(arn, format!("{ACCOUNT}:{name}"), [access_key, secret_key], policy)
    }

    #[track_caller]
    fn add_non_assuming(
        &mut self,
        arn: String,
        id: String,
        keys: [&str; 2],
        policy: &str,
    ) -> String {
        self.add_user("", ACCOUNT, keys[0], keys[1], policy);
        if let Some(user) = self.users.last_mut() {
            (user.arn, user.id, user.may_assume) = (arn.clone(), id, false);
        }
        arn
    }

    /// A service control policy, in force at once for every user and role. It must allow a
    /// request too, so a policy of Deny statements needs an Allow beside them.
    #[track_caller]
    pub fn set_organization_policy(&mut self, document: &str) {
        self.organization = Some(must(Policy::parse(document)));
    }

    /// A service control policy that denies these actions and allows the rest. Wildcards work.
    pub fn set_organization_denies(&mut self, actions: &[&str]) {
        let statements = json!([
            {"Effect": "Allow", "Action": "*", "Resource": "*"},
            {"Effect": "Deny", "Action": actions, "Resource": "*"},
        ]);
        self.set_organization_policy(&json!({"Statement": statements}).to_string());
    }

    /// Creates the OpenID Connect provider or changes its client ids, and gives its ARN.
    pub fn put_oidc_provider(&mut self, now: Duration, host: &str, client_ids: &[&str]) -> String {
        let arn = self.arn_for("oidc-provider", host);
        let client_ids = client_ids.iter().map(|&id| id.to_owned()).collect();
        self.oidc_providers.write(&arn, self.lags.stamp(now, Pace::Policy), Some(client_ids));
        arn
    }

    #[track_caller]
    pub fn create_role(&mut self, now: Duration, name_with_path: &str, trust: &str) -> RoleInfo {
        must(self.try_create_role(now, &self.arn_for("role", name_with_path), trust))
    }

    /// Makes IAM report the role as created this much earlier. Its arrival is not changed.
    #[track_caller]
    pub fn backdate_role(&mut self, now: Duration, name: &str, by: Duration) {
        let role = must(self.current_role(now, name));
        self.roles[role].created -= jiff::SignedDuration::try_from(by).unwrap_or_default();
    }

    /// Its attachments and inline policies go with it.
    #[track_caller]
    pub fn delete_role(&mut self, now: Duration, name: &str) {
        self.end_role(now, must(self.current_role(now, name)));
    }

    #[track_caller]
    pub fn set_trust(&mut self, now: Duration, name: &str, trust: &str) {
        must(self.try_set_trust(now, name, trust));
    }

    #[track_caller]
    pub fn put_inline_policy(
        &mut self,
        now: Duration,
        role: &str,
        policy_name: &str,
        document: &str,
    ) {
        must(self.try_set_inline(now, role, policy_name, Some(document)));
    }

    #[track_caller]
    pub fn delete_inline_policy(&mut self, now: Duration, role: &str, policy_name: &str) {
        must(self.try_set_inline(now, role, policy_name, None));
    }

    /// Creates the policy or adds a default version, and gives its ARN.
    #[track_caller]
    pub fn put_managed_policy(&mut self, now: Duration, name: &str, document: &str) -> String {
        let arn = self.arn_for("policy", name);
        if self.managed(View::current(now), &arn).is_ok() {
            must(self.try_edit_policy(now, &arn, |managed| managed.add_version(document, true)));
        } else {
            must(self.try_create_policy(now, &arn, document));
        }
        arn
    }

    #[track_caller]
    pub fn delete_managed_policy(&mut self, now: Duration, policy_arn: &str) {
        must(self.try_delete_policy(now, policy_arn));
    }

    #[track_caller]
    pub fn attach_policy(&mut self, now: Duration, role: &str, policy_arn: &str) {
        must(self.try_set_attached(now, role, policy_arn, true));
    }

    #[track_caller]
    pub fn detach_policy(&mut self, now: Duration, role: &str, policy_arn: &str) {
        must(self.try_set_attached(now, role, policy_arn, false));
    }

    #[track_caller]
    pub fn set_boundary(&mut self, now: Duration, role: &str, policy_arn: Option<&str>) {
        must(self.try_set_boundary(now, role, policy_arn));
    }

    /// Creates the profile or changes its role, and gives its ARN.
    #[track_caller]
    pub fn put_instance_profile(
        &mut self,
        now: Duration,
        name: &str,
        role: Option<&str>,
    ) -> String {
        let arn = match self.current_profile(now, name) {
            Ok(profile) => profile.arn,
            Err(_) => self.arn_for("instance-profile", name),
        };
        must(self.try_put_profile(now, &arn, role));
        arn
    }

    fn arn_for(&self, kind: &str, name_or_arn: &str) -> String {
        if name_or_arn.starts_with("arn:") {
            name_or_arn.to_owned()
        } else {
            self.iam_arn(ACCOUNT, kind, name_or_arn)
        }
    }
}
