//! KMS's `ListRetirableGrants`, which looks its principal up in a copy of IAM that lags.
//!
//! The answers for a session's ARN and for a role id follow recordings of AWS in the
//! radkawar/stackd repository. The other kinds of principal, the permission and the quota follow
//! KMS's API reference. No recording gives an HTTP status; 400 is KMS's usual one.

use std::time::Duration;

use super::lag::Fleet;
use super::{Bucket, Host, World};
use crate::Error;

/// Calls a second in each region.
pub(super) const QUOTA: f64 = 100.0;
const ACTION: &str = "kms:ListRetirableGrants";

/// How KMS answers `ListRetirableGrants`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kms {
    #[default]
    AsRecorded,
    DeniesTheCaller,
    AcceptsAnyPrincipal,
    RefusesEveryPrincipal,
    /// The call is never answered, which is for whoever carries it to act out.
    Silent,
}

impl World {
    pub fn set_kms(&mut self, kms: Kms) {
        self.kms = kms;
    }

    pub fn kms(&self) -> Kms {
        self.kms
    }

    /// Throttles `ListRetirableGrants` over this rate in each region, in place of AWS's quota.
    pub fn set_kms_rate(&mut self, per_second: f64) {
        self.kms_rate = per_second;
        self.kms_buckets.clear();
    }

    /// Succeeds if the host that a new connection lands on knows `principal`. There are no grants.
    pub fn list_retirable_grants(
        &mut self,
        now: Duration,
        region: &str,
        key: &str,
        principal: &str,
    ) -> Result<(), Error> {
        let host = self.pick_in(region, Fleet::Kms);
        let view = self.host_view(now, host);
        let caller = self.caller(now, view, key)?;
        if self.kms == Kms::DeniesTheCaller {
            return Err(super::access::denied(caller.arn, ACTION, principal, ""));
        }
        self.permit(view, caller, ACTION, principal)?;
        let account = caller.account.to_owned();
        let bucket = self.kms_buckets.entry(region.to_owned());
        if !bucket.or_insert(Bucket::full(self.kms_rate)).take(now) {
            return Err(Error::throttling());
        }
        let is_known = match self.kms {
            Kms::AcceptsAnyPrincipal => true,
            Kms::RefusesEveryPrincipal => false,
            _ => self.knows_principal(now, host, &account, principal),
        };
        if is_known {
            Ok(())
        } else if principal.starts_with("arn:") {
            let message = format!("ARN does not refer to a valid principal: {principal}");
            Err(Error::new(400, "InvalidArnException", message))
        } else {
            let message = format!("Retiring principal {principal} could not be found");
            Err(Error::new(400, "NotFoundException", message))
        }
    }

    fn knows_principal(
        &mut self,
        now: Duration,
        host: Host,
        account: &str,
        principal: &str,
    ) -> bool {
        let sessions = format!("arn:{}:sts::{account}:assumed-role/", self.partition);
        if let Some(rest) = principal.strip_prefix(&sessions) {
            // A session's ARN has no path, and the session need never have been issued.
            let [name, _session] = rest.split('/').collect::<Vec<_>>()[..] else { return false };
            let view = self.view_of_role(now, host, &self.iam_arn(account, "role", name));
            return self.role_named(view, account, name).is_ok();
        }
        let id = principal.split_once(':').map(|(id, _session)| id);
        let is_named = |index: usize| {
            let role = &self.roles[index];
            role.account == account && (role.arn == principal || Some(role.id.as_str()) == id)
        };
        let role = (0..self.roles.len()).rfind(|&index| is_named(index));
        role.is_some_and(|index| {
            let view = self.view_of_role(now, host, &self.roles[index].arn.clone());
            self.knows(view, index)
        }) || self.users.iter().any(|user| user.account == account && user.arn == principal)
    }
}
