//! What can be known of a value without a plan: constants, shapes, and the resources it comes from.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::scan::graph::{Source, UNKNOWN_TEXT};
use crate::scan::order::Node;

/// A larger or deeper value keeps only its sources, so that no configuration can blow values up.
const MAX_PARTS: usize = 4000;
const MAX_DEPTH: usize = 24;
const MAX_TEXT_BYTES: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Evaluating it fails, as `aws_iam_role.app[0]` does when there is no such instance.
    Absent,
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    /// A list, a tuple or a set.
    List(Rc<[Value]>),
    Map(Rc<BTreeMap<Arc<str>, Value>>),
    /// A collection of unknown keys, with what its elements are like. If they are the instances of a
    /// resource or of a module call, it has that node.
    Many(Rc<Value>, Option<Node>),
    /// One of these.
    Either(Rc<[Value]>),
    /// One instance of a resource, or one of its attributes.
    Source(Rc<Source>),
    Unknown(Option<Rc<Derived>>),
}

pub const UNKNOWN: Value = Value::Unknown(None);

/// What is known of an unknown value.
#[derive(Debug, PartialEq)]
pub struct Derived {
    /// Such as `${var.name}-task`. Two values that are spelled alike are equal.
    pub spelling: Option<Arc<str>>,
    pub sources: Vec<Source>,
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn map(pairs: impl IntoIterator<Item = (Arc<str>, Self)>) -> Self {
        Self::Map(Rc::new(pairs.into_iter().collect()))
    }

    pub fn many(item: Self) -> Self {
        Self::Many(Rc::new(item), None)
    }

    pub fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for one in value.alternatives() {
                // Looking only at the latest keeps this linear. A repeat is harmless.
                if !all.iter().rev().take(16).any(|known| known == one) {
                    all.push(one.clone());
                }
            }
        }
        match all.len() {
            0 | 1 => all.pop().unwrap_or(Self::Absent),
            _ => Self::Either(all.into()),
        }
    }

    pub fn spelled(spelling: String) -> Self {
        Self::Unknown(Some(Rc::new(Derived {
            spelling: Some(spelling.into()),
            sources: Vec::new(),
        })))
    }

    /// Spells what has no spelling after the declaration that holds it, so that two references to
    /// that declaration are known to be equal.
    pub fn named_after(self, node: Node) -> Self {
        let is_vague = |one: &Self| {
            matches!(one, Self::Unknown(_))
                && one.spelling().is_none_or(|spelling| spelling.contains(UNKNOWN_TEXT))
        };
        let name = |one: &Self| {
            // An ARN keeps its last part, which may be a role's name.
            let is_arn = one.spelling().is_some_and(|spelling| spelling.starts_with("arn:"));
            if is_arn || !is_vague(one) {
                return one.clone();
            }
            let spelling = Some(format!("${{#{}}}", node.index()).into());
            Self::Unknown(Some(Rc::new(Derived { spelling, sources: one.sources() })))
        };
        match self.alternatives().iter().any(is_vague) {
            true => Self::either(self.alternatives().iter().map(name)),
            false => self,
        }
    }

    /// An unknown value that is computed from these.
    pub fn derived(from: &[Self]) -> Self {
        let sources = Self::list(from.iter().cloned()).sources();
        Self::Unknown((!sources.is_empty()).then(|| Rc::new(Derived { spelling: None, sources })))
    }

    /// The parts of a template, joined.
    pub fn joined(parts: &[Self]) -> Self {
        if parts.contains(&Self::Absent) {
            return Self::Absent;
        }
        let mut text = String::new();
        for part in parts {
            text += part.spelling().as_deref().unwrap_or(UNKNOWN_TEXT);
            if text.len() > MAX_TEXT_BYTES {
                return Self::derived(parts);
            }
        }
        if parts.iter().all(|part| part.as_text().is_some()) {
            return Self::Text(text.into());
        }
        let sources = Self::list(parts.iter().cloned()).sources();
        Self::Unknown(Some(Rc::new(Derived { spelling: Some(text.into()), sources })))
    }

    pub fn alternatives(&self) -> &[Self] {
        if let Self::Either(all) = self { all } else { std::slice::from_ref(self) }
    }

    /// The alternatives with which evaluation goes on.
    pub fn present(&self) -> impl Iterator<Item = &Self> {
        self.alternatives().iter().filter(|one| !matches!(one, Self::Absent))
    }

    /// The answer that all alternatives give.
    pub fn agreed<T: PartialEq>(&self, ask: impl Fn(&Self) -> Option<T>) -> Option<T> {
        let mut answers = self.present().map(ask);
        let first = answers.next()??;
        answers.all(|answer| answer.as_ref() == Some(&first)).then_some(first)
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.agreed(|one| match one {
            Self::Bool(value) => Some(*value),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        })
    }

    pub fn as_number(&self) -> Option<f64> {
        self.agreed(|one| match one {
            Self::Number(value) => Some(*value),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        })
    }

    pub fn as_text(&self) -> Option<Arc<str>> {
        self.agreed(|one| match one {
            Self::Text(text) => Some(text.clone()),
            Self::Number(value) => Some(value.to_string().into()),
            Self::Bool(value) => Some(value.to_string().into()),
            _ => None,
        })
    }

    pub fn spelling(&self) -> Option<Arc<str>> {
        self.agreed(|one| match one {
            Self::Unknown(Some(derived)) => derived.spelling.clone(),
            Self::Source(source) if source.keys.0.is_empty() => {
                Some(format!("${{#{}.{}}}", source.node.index(), source.attribute.as_ref()?).into())
            }
            other => other.as_text(),
        })
    }

    /// Whether it is null or empty, and so as good as not set.
    pub fn is_blank(&self) -> Option<bool> {
        self.agreed(|one| match one {
            Self::Null => Some(true),
            Self::Bool(_) | Self::Number(_) => Some(false),
            Self::Text(text) => Some(text.is_empty()),
            Self::List(items) => Some(items.is_empty()),
            Self::Map(pairs) => Some(pairs.is_empty()),
            Self::Source(source) => {
                matches!(source.attribute.as_deref(), None | Some("arn" | "id" | "name"))
                    .then_some(false)
            }
            _ => None,
        })
    }

    /// The values directly inside it.
    pub fn parts(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::List(items) | Self::Either(items) => Box::new(items.iter()),
            Self::Map(pairs) => Box::new(pairs.values()),
            Self::Many(item, _) => Box::new(std::iter::once(&**item)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Every value inside it that has no parts.
    pub fn leaves(&self) -> Vec<&Self> {
        let (mut leaves, mut open) = (Vec::new(), vec![self]);
        while let Some(value) = open.pop() {
            match value {
                Self::List(_) | Self::Either(_) | Self::Map(_) | Self::Many(..) => {
                    open.extend(value.parts())
                }
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }

    pub fn sources(&self) -> Vec<Source> {
        let mut sources: Vec<&Source> = Vec::new();
        for leaf in self.leaves() {
            match leaf {
                Self::Source(source) => sources.push(source),
                Self::Unknown(Some(derived)) => sources.extend(&derived.sources),
                _ => {}
            }
        }
        sources.sort();
        sources.dedup();
        sources.into_iter().take(MAX_PARTS).cloned().collect()
    }

    /// The value, or only its sources if it is too large to carry on.
    pub fn bounded(self) -> Self {
        let mut budget = MAX_PARTS;
        if self.fits(&mut budget, MAX_DEPTH) { self } else { Self::derived(&[self]) }
    }

    fn fits(&self, budget: &mut usize, depth: usize) -> bool {
        let cost = if let Self::Unknown(Some(derived)) = self { derived.sources.len() } else { 0 };
        *budget = budget.saturating_sub(1 + cost);
        *budget > 0 && depth > 0 && self.parts().all(|part| part.fits(budget, depth - 1))
    }
}
