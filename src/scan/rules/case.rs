//! One instance of what a rule looks for. A finding holds all the cases of one rule and role.

use crate::scan::graph::Graph;
use crate::scan::order::Node;
use crate::scan::source::Place;
use crate::scan::wiring::Use;

#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The block to edit.
    pub subject: Node,
    /// Its input that holds the role.
    pub input: Option<usize>,
    pub consumer: Option<Node>,
    pub is_foreign: bool,
    pub policies: Vec<Node>,
    /// The block that makes it a finding, such as the gate that is bypassed.
    pub cause: Option<Node>,
    pub cause_label: &'static str,
}

impl Case {
    pub fn of(subject: Node) -> Self {
        Self { subject, ..Self::default() }
    }

    pub fn of_consumer(used: &Use) -> Self {
        let input = Some(used.link.slot.input);
        Self { input, ..Self::of(used.consumer()).affecting(used) }
    }

    pub fn affecting(self, used: &Use) -> Self {
        Self { consumer: Some(used.consumer()), is_foreign: used.is_foreign, ..self }
    }

    pub fn with_policies(self, policies: Vec<Node>) -> Self {
        Self { policies, ..self }
    }

    pub fn caused_by(self, cause: Node, cause_label: &'static str) -> Self {
        Self { cause: Some(cause), cause_label, ..self }
    }

    pub fn place<'a>(&self, graph: &'a Graph) -> Option<&'a Place> {
        let subject = &graph[self.subject];
        let of_input = self.input.and_then(|input| subject.inputs[input].place.as_ref());
        of_input.or(subject.place.as_ref())
    }
}
