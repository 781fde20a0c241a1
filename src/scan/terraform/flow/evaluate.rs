//! Evaluates one declaration's expressions, given the values of all that it refers to.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::Flow;
use super::functions::{self, boolean};
use crate::scan::terraform::attachments::Attachment;
use crate::scan::terraform::syntax::{Call, Expr, For, Reference, Step};
use crate::scan::value::{Elements, Presence, UNKNOWN, Value};

/// How many loop bodies one declaration may run. Past that, each loop runs once, on any element.
const MAX_ITERATIONS: usize = 2000;

pub struct Evaluator<'a> {
    flow: &'a Flow<'a>,
    scope: usize,
    /// `each`, `count` and the variables of the loops around the expression.
    bound: Vec<(&'a str, Value)>,
    iterations: usize,
    /// A template may name itself, so no file is read from inside one.
    is_in_template: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(flow: &'a Flow<'a>, scope: usize) -> Self {
        Self { flow, scope, bound: Vec::new(), iterations: 0, is_in_template: false }
    }

    /// Binds `name.key` and `name.value` to any element, as `for_each` does.
    pub fn bind_element(&mut self, name: &'a str, elements: Elements) {
        let (key, value) = elements.merged();
        // An empty block is still read, for what it would be given.
        let or_unknown = |it: Value| if it == Value::Absent { UNKNOWN } else { it.bounded() };
        let pair = [("key".into(), or_unknown(key)), ("value".into(), or_unknown(value))];
        self.bound.push((name, Value::map(pair)));
    }

    pub fn unbind(&mut self) {
        self.bound.pop();
    }

    pub fn value(&mut self, expression: &'a Expr) -> Value {
        match expression {
            Expr::Null => Value::Null,
            Expr::Bool(value) => Value::Bool(*value),
            Expr::Number(value) => Value::Number(*value),
            Expr::Text(text) => Value::Text(text.clone()),
            Expr::Template(parts) => Value::joined(&self.values(parts)),
            Expr::List(items) => Value::list(self.values(items)),
            Expr::Object(pairs) => {
                let pairs =
                    pairs.iter().map(|(key, it)| (self.value(key).as_text(), self.value(it)));
                object(pairs.collect())
            }
            Expr::Block(body) => {
                let entries = body.0.iter().map(|it| (Arc::from(&*it.name), self.value(&it.value)));
                // Nested blocks of one name are a list.
                let one =
                    |all: Vec<Value>| all.into_iter().exactly_one().unwrap_or_else(Value::list);
                Value::map(entries.into_group_map().into_iter().map(|(name, all)| (name, one(all))))
            }
            Expr::Reference(reference) => self.reference(reference),
            Expr::Traversal(of, steps) => {
                let value = self.value(of);
                self.follow(value, steps)
            }
            Expr::Call(call) => self.call(call),
            Expr::Conditional(parts) => match self.value(&parts[0]).as_bool() {
                Some(truth) => self.value(&parts[if truth { 1 } else { 2 }]),
                None => Value::either(self.values(&parts[1..])),
            },
            Expr::Not(operand) => boolean(self.value(operand).as_bool().map(|it| !it)),
            Expr::Binary(operator, operands) => {
                functions::operate(*operator, &self.value(&operands[0]), &self.value(&operands[1]))
            }
            Expr::For(each) => self.for_expression(each).bounded(),
            Expr::Dynamic(each) => {
                let elements = self.value(&each.collection).elements();
                if elements.presence() == Presence::Empty {
                    return Value::list([]);
                }
                self.bind_element(&each.value_name, elements);
                let item = self.value(&each.value);
                self.unbind();
                Value::many(item)
            }
        }
    }

    fn values(&mut self, expressions: &'a [Expr]) -> Vec<Value> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    pub fn reference(&mut self, reference: &'a Reference) -> Value {
        if let Some((_, value)) = self.bound.iter().rfind(|(name, _)| **name == *reference.root) {
            return self.follow(value.clone(), &reference.steps);
        }
        let tree = self.flow.tree;
        let Some(target) = tree.resolve(self.scope, reference) else { return UNKNOWN };
        let mut value = self.flow.value(target.node).clone();
        if let Some((child, key)) = target.module_key {
            let key = self.value(key).as_text().unwrap_or_default();
            value = value.keyed(tree.instances[child].node(0), &key);
            value = self.flow.unless_empty(child, value);
        }
        self.follow(value, target.rest)
    }

    fn follow(&mut self, mut value: Value, steps: &'a [Step]) -> Value {
        for (index, step) in steps.iter().enumerate() {
            value = match step {
                Step::Attribute(name) => value.get(&Value::Text(name.clone())),
                Step::Index(key) => value.get(&self.value(key)),
                Step::Splat => return self.splat(&value, &steps[index + 1..]),
            };
        }
        value
    }

    fn splat(&mut self, value: &Value, steps: &'a [Step]) -> Value {
        if self.spend(value.alternatives().len()).is_none() || steps.len() > 32 {
            return value.opaque();
        }
        let each = value.alternatives().iter().map(|one| match one {
            Value::Absent => Value::Absent,
            Value::Null => Value::list([]),
            Value::List(items) => {
                Value::list(items.iter().map(|it| self.follow(it.clone(), steps)))
            }
            Value::Many(item, of) => Value::Many(self.follow((**item).clone(), steps).into(), *of),
            Value::Source(_) | Value::Unknown(_) if one.is_blank().is_none() => {
                Value::many(one.opaque())
            }
            single => Value::list([self.follow(single.clone(), steps)]),
        });
        Value::either(each.collect::<Vec<_>>())
    }

    fn call(&mut self, call: &'a Call) -> Value {
        let mut arguments = self.values(&call.arguments);
        if let Some(last) = arguments.pop_if(|_| call.expands) {
            match last.elements() {
                Elements::Known(pairs) => arguments.extend(pairs.into_iter().map(|(_, it)| it)),
                // An empty collection beside it stands for there being none, or more than one.
                Elements::Unknown(_, item) => arguments.extend([item, Value::many(Value::Absent)]),
            }
        }
        let of_file = match (call.function.as_str(), &arguments[..]) {
            ("file", [_]) => self.attachment(call).map(|file| Value::Text(file.text.clone())),
            ("templatefile", [_, variables]) => {
                self.attachment(call).and_then(|it| self.fill(it.template()?, variables))
            }
            _ => None,
        };
        of_file.unwrap_or_else(|| functions::call(&call.function, &arguments))
    }

    /// The file that a call's first argument names.
    fn attachment(&mut self, call: &'a Call) -> Option<Rc<Attachment>> {
        let tree = self.flow.tree;
        let [module, root] = [self.scope, 0].map(|scope| &tree.instances[scope].module.folder);
        let folder = |(name, path): (&str, &PathBuf)| {
            (name.into(), Value::Text(path.to_string_lossy().into()))
        };
        self.bound.push((
            "path",
            Value::map([("module", module), ("root", root), ("cwd", root)].map(folder)),
        ));
        let path = call.arguments.first().and_then(|path| self.value(path).as_text());
        self.unbind();
        tree.attachments.read(&root.join(&*path.filter(|_| !self.is_in_template)?))
    }

    fn fill(&self, template: &Expr, variables: &Value) -> Option<Value> {
        let names = template.references().into_iter().map(|it| &*it.root).unique();
        let bound = names.map(|name| (name, variables.attribute(name))).collect();
        let mut inside =
            Evaluator { bound, is_in_template: true, ..Evaluator::new(self.flow, self.scope) };
        Some(inside.value(template)).filter(|filled| *filled != Value::Absent)
    }

    fn for_expression(&mut self, each: &'a For) -> Value {
        let collection = self.value(&each.collection).bounded();
        if collection == Value::Absent {
            return Value::Absent;
        }
        let (elements, mut is_known) = match collection.elements() {
            Elements::Known(pairs) if self.spend(pairs.len()).is_some() => (pairs, true),
            other => (vec![other.merged()], false),
        };
        let mut results = Vec::new();
        for (key, value) in elements {
            let outside = self.bound.len();
            self.bound.extend(each.key_name.as_deref().map(|name| (name, key)));
            self.bound.push((&each.value_name, value));
            let is_kept = each.condition.as_ref().map_or(Some(true), |it| self.value(it).as_bool());
            if is_kept != Some(false) {
                let key = each.key.as_ref().and_then(|key| self.value(key).as_text());
                results.push((key, self.value(&each.value)));
                is_known &= is_kept.is_some();
            }
            self.bound.truncate(outside);
        }
        let values = || results.iter().map(|(_, value)| value.clone());
        match (each.key.is_some(), is_known || results.is_empty()) {
            (true, _) if each.groups && !results.is_empty() => {
                Value::many(Value::many(Value::either(values())))
            }
            (true, true) => object(results),
            (false, true) => Value::list(values()),
            (_, false) => Value::many(Value::either(values())),
        }
    }

    fn spend(&mut self, iterations: usize) -> Option<()> {
        self.iterations = Some(self.iterations + iterations).filter(|it| *it <= MAX_ITERATIONS)?;
        Some(())
    }
}

/// Of two equal keys, the later wins.
fn object(pairs: Vec<(Option<Arc<str>>, Value)>) -> Value {
    match pairs.iter().all(|(key, _)| key.is_some()) {
        true => Value::map(pairs.into_iter().filter_map(|(key, value)| Some((key?, value)))),
        false => Value::many(Value::either(pairs.into_iter().map(|(_, value)| value))),
    }
}
