//! What must be true for a block to have any instance, so that alternatives are never paired.

use super::flow::{Evaluator, Flow, Value};
use super::module::{Declaration, Kind};
use super::syntax::{BinaryOperator, Expr, Reference};
use super::tree::Tree;
use crate::scan::graph::{Condition, UNKNOWN_TEXT};

/// How many expressions one block's search may look at, as locals can double at every step.
const MAX_STEPS: usize = 64;

/// Some of what `count`, `for_each` or `enabled` demands. Leaving one out only keeps a finding.
pub fn conditions(
    tree: &Tree,
    flow: &Flow<'_>,
    scope: usize,
    block: &Declaration,
) -> Vec<Condition> {
    let mut search = Search { tree, flow, scope, steps: 0, found: Vec::new() };
    if let Some(repetition) = block.repetition() {
        search.has_instances(&repetition.value);
    }
    if let Some(enabled) = block.enabled() {
        search.is(enabled, true);
    }
    search.found
}

struct Search<'a> {
    tree: &'a Tree,
    flow: &'a Flow<'a>,
    scope: usize,
    steps: usize,
    found: Vec<Condition>,
}

impl<'a> Search<'a> {
    fn has_instances(&mut self, repetition: &'a Expr) {
        let Some(Expr::Conditional(parts)) = self.through_locals(repetition) else { return };
        let [condition, then, otherwise] = &**parts;
        for (truth, taken, other) in [(true, then, otherwise), (false, otherwise, then)] {
            let other = self.value(other);
            if other.as_number() == Some(0.0) || other.is_blank() == Some(true) {
                self.is(condition, truth);
                self.has_instances(taken);
            }
        }
    }

    fn is(&mut self, expression: &'a Expr, truth: bool) {
        use BinaryOperator::{And, Eq, NotEq, Or};
        match (self.through_locals(expression), truth) {
            (Some(Expr::Not(operand)), _) => self.is(operand, !truth),
            (Some(Expr::Binary(And, both)), true) | (Some(Expr::Binary(Or, both)), false) => {
                both.iter().for_each(|operand| self.is(operand, truth));
            }
            (Some(Expr::Binary(operator @ (Eq | NotEq), sides)), _) => {
                let is_equal = (*operator == Eq) == truth;
                self.compares(&sides[0], self.value(&sides[1]), is_equal);
                self.compares(&sides[1], self.value(&sides[0]), is_equal);
            }
            _ => self.compares(expression, Value::Bool(true), truth),
        }
    }

    fn compares(&mut self, subject: &'a Expr, constant: Value, is_equal: bool) {
        let value = self.value(subject);
        let subject = value.spelling().filter(|it| !it.contains(UNKNOWN_TEXT));
        let subject = subject.filter(|_| value.as_text().is_none());
        let constant =
            if constant == Value::Null { Some(None) } else { constant.as_text().map(Some) };
        if let Some((subject, constant)) = subject.zip(constant) {
            self.found.push(Condition { subject, constant, is_equal });
        }
    }

    /// The expression, or that of the local which it names. `None` once the steps are spent.
    fn through_locals(&mut self, mut expression: &'a Expr) -> Option<&'a Expr> {
        while self.steps < MAX_STEPS {
            self.steps += 1;
            let Expr::Reference(reference) = expression else { return Some(expression) };
            let Some(named) = self.local(reference) else { return Some(expression) };
            expression = named;
        }
        None
    }

    fn local(&self, reference: &'a Reference) -> Option<&'a Expr> {
        let target = self.tree.resolve(self.scope, reference).filter(|it| it.rest.is_empty())?;
        self.tree.declaration(target.node).filter(|it| it.kind == Kind::Local)?.body.get("value")
    }

    fn value(&self, expression: &'a Expr) -> Value {
        Evaluator::new(self.flow, self.scope).value(expression)
    }
}
