//! Hosts that remember: one that has refused a role for not knowing it goes on refusing it.
//!
//! AWS documents no such cache. It would explain a recorded run in which a new role was accepted
//! and refused by turns for half a minute, so it can be switched on as a variation.

use std::time::Duration;

use super::entities::locate;
use super::{Host, View, World};

#[derive(Debug, Clone, Default)]
pub(super) struct Memory {
    span: Duration,
    refusals: Vec<Refusal>,
}

#[derive(Debug, Clone)]
struct Refusal {
    host: Host,
    role_name: String,
    /// What the host saw then, and shows again for as long as it remembers.
    view: View,
    until: Duration,
}

impl World {
    /// A host that refuses an unknown role keeps refusing it for this long. Being asked again
    /// meanwhile does not prolong that.
    pub fn set_memory(&mut self, span: Duration) {
        self.memory.span = span;
    }

    /// What a host shows to one call about `role`, which is a name or an ARN.
    pub(crate) fn view_of_role(&mut self, now: Duration, host: Host, role: &str) -> View {
        let view = self.host_view(now, host);
        if self.memory.span.is_zero() {
            return view;
        }
        if let Some(refusal) = self.last_refusal(host, role).filter(|refusal| now < refusal.until) {
            return refusal.view;
        }
        let (account, name) = locate(role);
        if self.role_named(view, account, name).is_err() {
            let until = now + self.memory.span;
            self.memory.refusals.push(Refusal { host, role_name: name.to_owned(), view, until });
        }
        view
    }

    /// What a host shows to one call that is signed with `key`, which may be a session's.
    pub(super) fn view_for_key(&mut self, now: Duration, host: Host, key: &str) -> View {
        let session = self.issued(key).filter(|_| !self.memory.span.is_zero());
        match session.map(|issued| self.roles[issued.role].arn.clone()) {
            Some(role) => self.view_of_role(now, host, &role),
            None => self.host_view(now, host),
        }
    }

    /// When the host forgets its last refusal of the role; zero if it made none.
    pub(super) fn forgets_at(&self, host: Host, role: &str) -> Duration {
        self.last_refusal(host, role).map_or(Duration::ZERO, |refusal| refusal.until)
    }

    fn last_refusal(&self, host: Host, role: &str) -> Option<&Refusal> {
        let (_, name) = locate(role);
        let mut refusals = self.memory.refusals.iter();
        refusals.rfind(|refusal| refusal.host == host && refusal.role_name == name)
    }
}
