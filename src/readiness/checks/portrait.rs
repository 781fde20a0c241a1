//! What the role is, apart from anything that was asked of it.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::policy::Document;
use crate::readiness::snapshot::Snapshot;

/// A field is `None` when it could not be read, or for `boundary` when there is none.
#[derive(Clone, Debug)]
pub struct Portrait {
    pub trust: Option<Document>,
    pub attached: Option<BTreeSet<String>>,
    pub inline: Option<BTreeSet<String>>,
    pub boundary: Option<String>,
    pub longest_session: Option<Duration>,
}

impl Portrait {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            trust: snapshot.trust.clone().ok(),
            attached: snapshot.attached.clone(),
            inline: snapshot.inline.clone(),
            boundary: snapshot.boundary.clone(),
            longest_session: snapshot.longest_session,
        }
    }
}
