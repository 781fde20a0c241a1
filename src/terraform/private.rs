//! What a gate keeps in Terraform's private state, which no plan shows.
//!
//! A resource that has left the source takes `create_before_destroy` from state. So a plan has to
//! know what the source said in the run before it. The engine saves what a refresh or an apply
//! returns, and never what a plan does.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::wording::Reach;

/// Every gate of a root keeps the same addresses, so it keeps few.
const MAX_ADDRESSES: usize = 3;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    /// Resources that set `create_before_destroy`, by the latest answer.
    set_by: Vec<String>,
    /// The same by the answer before it, as a plan's own refresh comes first.
    set_by_before: Vec<String>,
    /// As [`Change`](crate::resource::Change) has them.
    pub displaced: BTreeSet<String>,
    /// A replacement is planned a second time without the prior state, and with this set.
    pub is_planned: bool,
}

impl Private {
    /// There may be none.
    pub fn decode(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    /// Nothing, if there is nothing to keep.
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).ok().filter(|_| *self != Self::default()).unwrap_or_default()
    }

    /// Takes a new answer. A source that could not be read leaves the last one standing.
    pub fn note(&mut self, reach: &Reach) {
        self.set_by_before = self.set_by.clone();
        match reach {
            Reach::RuledOut => self.set_by.clear(),
            Reach::From(resources) => {
                self.set_by = resources.iter().take(MAX_ADDRESSES).cloned().collect();
            }
            Reach::Possible | Reach::Formerly(_) => {}
        }
    }

    /// What a plan must assume, given what the source says now.
    pub fn reach(&self, now: Reach) -> Reach {
        let former = [&self.set_by, &self.set_by_before].into_iter().find(|it| !it.is_empty());
        match (now, former) {
            (Reach::RuledOut, Some(former)) => Reach::Formerly(former.clone()),
            (now, _) => now,
        }
    }

    /// What state keeps once the plan is applied.
    pub fn applied(self, displaced: BTreeSet<String>) -> Self {
        Self { set_by: self.set_by, displaced, ..Self::default() }
    }
}
