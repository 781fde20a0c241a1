//! What must be true for a block to have any instance, so that alternatives are never paired.

use super::flow::{Evaluator, Flow};
use super::module::{Declaration, Kind};
use super::syntax::{BinaryOperator, Expr, Reference};
use super::tree::Tree;
use crate::scan::graph::{Condition, Conditions};
use crate::scan::value::{Spelling, Value};

/// How many expressions one block's search may look at, as locals can double at every step.
const MAX_STEPS: usize = 64;

/// Some of what `count`, `for_each` or `enabled` demands. Leaving one out only keeps a finding.
pub fn conditions(tree: &Tree, flow: &Flow<'_>, scope: usize, block: &Declaration) -> Conditions {
    let mut search = Search { tree, flow, scope, steps: 0, found: Conditions::default() };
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
    found: Conditions,
}

impl<'a> Search<'a> {
    fn has_instances(&mut self, repetition: &'a Expr) {
        let Some(Expr::Conditional(parts)) = self.step_into(repetition) else { return };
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
        match (self.step_into(expression), truth) {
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
        self.found.may_be_false |= !value.is_constant() && self.is_fixed(subject);
        let subject = value.spelling().filter(Spelling::is_definite);
        let subject = subject.filter(|_| value.as_text().is_none());
        let constant =
            if constant == Value::Null { Some(None) } else { constant.as_text().map(Some) };
        if let Some((subject, constant)) = subject.zip(constant) {
            self.found.known.push(Condition { subject, constant, is_equal });
        }
    }

    /// Whether it is made from constants alone, so that no input of the root can change it.
    fn is_fixed(&mut self, expression: &'a Expr) -> bool {
        let Some(expression) = self.step_into(expression) else { return false };
        expression.references().into_iter().all(|reference| {
            Evaluator::new(self.flow, self.scope).reference(reference).is_constant()
                || self.local(reference).is_some_and(|local| self.is_fixed(local))
        })
    }

    fn local(&self, reference: &Reference) -> Option<&'a Expr> {
        let (scope, index) = self.tree.locate(self.tree.resolve(self.scope, reference)?.node);
        let declaration = self.tree.instances[scope].module.declarations.get(index)?;
        declaration.body.get("value").filter(|_| declaration.kind == Kind::Local)
    }

    /// `None` once the steps are spent.
    fn step_into(&mut self, expression: &'a Expr) -> Option<&'a Expr> {
        self.steps += 1;
        let module = &self.tree.instances[self.scope].module;
        (self.steps <= MAX_STEPS).then(|| module.through_locals(expression))
    }

    fn value(&self, expression: &'a Expr) -> Value {
        Evaluator::new(self.flow, self.scope).value(expression)
    }
}
