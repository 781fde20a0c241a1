//! What a reference means: for the order, and for the flow of values.

use std::collections::HashMap;

use super::module::Kind;
use super::syntax::{Expr, Reference, Step};
use super::tree::Tree;
use crate::scan::order::Node;

pub struct Target<'a> {
    pub node: Node,
    /// The call and its key, as in `module.app["a"].role_arn`.
    pub module_key: Option<(usize, &'a Expr)>,
    /// The steps that go into the node's value.
    pub rest: &'a [Step],
}

impl Tree {
    /// `None` for what is no declaration, such as `path.module` or `each.key`.
    pub fn resolve<'a>(&self, scope: usize, reference: &'a Reference) -> Option<Target<'a>> {
        let instance = &self.instances[scope];
        let (mut name, length) = match &*reference.root {
            "data" | "ephemeral" => (reference.root.to_string(), 2),
            "resource" => (String::new(), 2),
            "output" | "provider" => return None,
            root => (root.to_owned(), 1),
        };
        let (parts, rest) = reference.steps.split_at_checked(length)?;
        for part in parts {
            name.extend([if name.is_empty() { "" } else { "." }, part.as_attribute()?]);
        }
        let index = instance.module.find(&name)?;
        match instance.children.get(&index) {
            Some(child) => Some(self.resolve_in_call(*child, rest)),
            None => Some(Target { node: instance.node(index), module_key: None, rest }),
        }
    }

    /// One output, if the steps name it outright. A splat or a computed key means the whole module.
    fn resolve_in_call<'a>(&self, child: usize, steps: &'a [Step]) -> Target<'a> {
        let instance = &self.instances[child];
        let (module_key, after_key) = match steps {
            [Step::Index(key @ (Expr::Text(_) | Expr::Number(_))), rest @ ..] => {
                (Some((child, key)), rest)
            }
            _ => (None, steps),
        };
        let output = after_key.split_first().and_then(|(name, rest)| {
            let index = instance.module.find(&format!("output.{}", name.as_attribute()?));
            let unread = (!instance.is_read).then(|| instance.unread_outputs());
            Some(Target { node: index.map(|it| instance.node(it)).or(unread)?, module_key, rest })
        });
        output.unwrap_or(Target { node: instance.end(), module_key: None, rest: steps })
    }
}

/// For each instance, the `provider` block that each name such as `aws` or `aws.east` stands for.
pub struct Providers(Vec<HashMap<String, Node>>);

impl Providers {
    pub fn new(tree: &Tree) -> Self {
        let mut all: Vec<HashMap<String, Node>> = Vec::new();
        for (scope, instance) in tree.instances.iter().enumerate() {
            let mut known = HashMap::new();
            if let Some((caller, call)) = tree.call(scope) {
                let defaults = all[caller].iter().filter(|(name, _)| !name.contains('.'));
                known.extend(defaults.map(|(name, node)| (name.clone(), *node)));
                for (inner, outer) in call.passed_providers() {
                    known.remove(&inner);
                    known.extend(all[caller].get(&outer).map(|node| (inner, *node)));
                }
            }
            for (index, block) in instance.module.of_kind(Kind::Provider) {
                let name = block.name.trim_start_matches("provider.");
                // An empty block in a called module only says that the caller must pass one.
                let is_proxy =
                    block.body.0.iter().all(|it| matches!(&*it.name, "alias" | "version"));
                if !is_proxy || !known.contains_key(name) {
                    known.insert(name.to_owned(), instance.node(index));
                }
            }
            all.push(known);
        }
        Self(all)
    }

    pub fn find(&self, scope: usize, name: &str) -> Option<Node> {
        self.0[scope].get(name).copied()
    }
}
