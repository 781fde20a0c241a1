//! Which gate's call goes first, where gates queue for a rate limiter.
//!
//! Gates go in the order in which they began, so that they finish one after another rather than all
//! too late. A gate gives way to some later ones for each call that its rounds take, and to twice as
//! many each time that it finds its role wanting. So a costly or wrong gate cannot starve a right one.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::readiness::Spec;

const PLACES_PER_CALL: u64 = 2;
const MAX_DOUBLINGS: u32 = 32;

pub struct Rank {
    seniority: u64,
    /// About how many calls a round takes.
    cost: u64,
    /// The latest rounds in a row that were not met.
    pub unmet_rounds: InARow,
    /// The latest attempts in a row that were refused.
    pub refusals: InARow,
}

#[derive(Default)]
pub struct InARow(AtomicU32);

impl Rank {
    /// `seniority` counts the gates that began before this one.
    pub fn new(seniority: u64, spec: &Spec) -> Self {
        let simulations: BTreeSet<_> =
            spec.permissions.iter().map(|named| (&named.resources, &named.context)).collect();
        let cost = (3 + spec.policy_documents.len() + simulations.len()) as u64;
        Self { seniority, cost, unmet_rounds: InARow::default(), refusals: InARow::default() }
    }

    /// The lowest goes first.
    pub fn in_queue_for(&self, service: &str) -> u64 {
        let misses = if service == "iam" { &self.unmet_rounds } else { &self.refusals };
        self.seniority + ((self.cost * PLACES_PER_CALL) << misses.0.load(Relaxed))
    }
}

impl InARow {
    pub fn note(&self, happened: bool) {
        let count = if happened { self.0.load(Relaxed) + 1 } else { 0 };
        self.0.store(count.min(MAX_DOUBLINGS), Relaxed);
    }
}
