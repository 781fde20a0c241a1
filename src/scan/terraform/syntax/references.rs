//! Finds the references in an expression.

use super::{Expr, For, Reference, Step};

impl Expr {
    /// Every reference, except those to the variables of loops within the expression.
    pub fn references(&self) -> Vec<&Reference> {
        let mut search = Search::default();
        search.expression(self);
        search.found
    }

    /// Whether `count.index` is in it.
    pub fn counts(&self) -> bool {
        self.references().iter().any(|reference| *reference.root == *"count")
    }
}

#[derive(Default)]
struct Search<'a> {
    bound: Vec<&'a str>,
    found: Vec<&'a Reference>,
}

impl<'a> Search<'a> {
    fn expression(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Null | Expr::Bool(_) | Expr::Number(_) | Expr::Text(_) => {}
            Expr::Template(items) | Expr::List(items) => self.each(items),
            Expr::Object(pairs) => self.each(pairs.iter().flat_map(|(key, value)| [key, value])),
            Expr::Reference(reference) => {
                if !self.bound.contains(&&*reference.root) {
                    self.found.push(reference);
                }
                self.steps(&reference.steps);
            }
            Expr::Traversal(of, steps) => {
                self.expression(of);
                self.steps(steps);
            }
            Expr::Call(call) => self.each(&call.arguments),
            Expr::Conditional(parts) => self.each(parts.iter()),
            Expr::Not(operand) => self.expression(operand),
            Expr::Binary(_, operands) => self.each(operands.iter()),
            Expr::For(each) | Expr::Dynamic(each) => self.in_loop(each),
            Expr::Block(body) => self.each(body.0.iter().map(|entry| &entry.value)),
        }
    }

    fn each(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            if let Step::Index(key) = step {
                self.expression(key);
            }
        }
    }

    fn in_loop(&mut self, each: &'a For) {
        self.expression(&each.collection);
        let outside = self.bound.len();
        self.bound.extend(each.key_name.as_deref().into_iter().chain([each.value_name.as_str()]));
        self.each(each.key.iter().chain([&each.value]).chain(&each.condition));
        self.bound.truncate(outside);
    }
}
