//! Judges a consumer's gates together: what one of them misses, another may cover.

use std::collections::HashMap;

use super::links::Link;
use super::role::Role;
use crate::scan::order::{Node, Subset};

pub struct Coverage<'a, F> {
    role: &'a Role<'a>,
    /// The policies that a gate covers by itself.
    of_gate: F,
    /// For a gate what it covers, and for a consumer what its gates do.
    known: HashMap<Node, Subset>,
}

impl<'a, F: Fn(&Link) -> Subset> Coverage<'a, F> {
    pub fn new(role: &'a Role<'a>, of_gate: F) -> Self {
        Self { role, of_gate, known: HashMap::new() }
    }

    /// Those of the policies that a gate misses which some consumer behind it gets from no other gate.
    /// With no consumer in sight, the gates in line with it count.
    pub fn uncovered(&mut self, gate: &Link, missed: Subset) -> Subset {
        let (role, node) = (self.role, gate.slot.node);
        let behind = role.consumers.sharing(gate).and(&role.consumers.maybe_after(node));
        if behind.is_empty() {
            let in_line = role.gates.maybe_after(node).or(&role.gates.maybe_before(node));
            return missed.without(&self.of_gates(&in_line.and(&role.gates.sharing(gate))));
        }
        let mut uncovered = Subset::default();
        for consumer in role.consumers.nodes(&behind) {
            if !self.known.contains_key(&consumer) {
                let gates = role.uses_by(consumer).map(|used| role.gates_before(used));
                let covered = self.of_gates(&gates.fold(Subset::default(), |all, it| all.or(&it)));
                self.known.insert(consumer, covered);
            }
            let own = role.uses_by(consumer).map(|used| role.policies.sharing(&used.link));
            let own = own.fold(Subset::default(), |all, it| all.or(&it)).and(&missed);
            uncovered = uncovered.or(&own.without(&self.known[&consumer]));
            if missed.clone().without(&uncovered).is_empty() {
                break;
            }
        }
        uncovered
    }

    fn of_gates(&mut self, gates: &Subset) -> Subset {
        let mut covered = Subset::default();
        for gate in self.role.gates.nodes(gates) {
            let links = self.role.gates.of(gate).iter();
            let own = || links.fold(Subset::default(), |all, link| all.or(&(self.of_gate)(link)));
            covered = covered.or(self.known.entry(gate).or_insert_with(own));
        }
        covered
    }
}
