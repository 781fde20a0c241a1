//! What can be known of a value without a plan: constants, shapes, and the resources it comes from.
//! Both readers give their inputs in this form. A value may be secret: compare it, and never show it.

mod access;
mod json;
mod source;
mod spelling;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

pub use access::Elements;
pub use source::{Keys, Presence, Source};
pub use spelling::{Piece, Spelling, Symbol};

use super::order::Node;

/// A larger or deeper value keeps only its sources, so that no configuration can blow values up.
const MAX_PARTS: usize = 4000;
const MAX_DEPTH: usize = 24;
const MAX_TEXT_BYTES: usize = 64 << 10;
/// Longer texts stay apart in a template, so that they are shared and not copied.
const MAX_JOINED_BYTES: usize = 2048;
const MAX_TEMPLATE_PARTS: usize = 256;

/// A value that may be any of more than this many others is not followed.
pub const MAX_CHOICES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Evaluating it fails, as `aws_iam_role.app[0]` does when there is no such instance.
    Absent,
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    /// A text of several parts, some of which may be unknown.
    Template(Rc<[Value]>),
    /// The text that is this value as JSON.
    Json(Rc<Value>),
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Derived {
    pub symbol: Option<Symbol>,
    pub sources: Vec<Source>,
    /// It has more than [`MAX_CHOICES`] sources, which were not kept.
    pub is_lost: bool,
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

    pub fn source(source: Source) -> Self {
        Self::Source(Rc::new(source))
    }

    pub fn lost() -> Self {
        Self::Unknown(Some(Rc::new(Derived { is_lost: true, ..Derived::default() })))
    }

    /// An unknown value that comes from these resources.
    pub fn from_sources(sources: Vec<Source>) -> Self {
        match sources.len() {
            0 => UNKNOWN,
            _ => Self::Unknown(Some(Rc::new(Derived { sources, ..Derived::default() }))),
        }
    }

    /// An unknown value that may be this one, or any part of it.
    pub fn opaque(&self) -> Self {
        let sources = self.sources();
        match self.is_lost() || sources.len() > MAX_CHOICES {
            true => Self::lost(),
            false => Self::from_sources(sources),
        }
    }

    /// An unknown value that a function makes from these.
    pub fn computed(from: &[Self]) -> Self {
        Self::Template(from.into()).opaque()
    }

    /// An unknown value, with this name.
    pub fn named(self, symbol: Symbol) -> Self {
        let known = if let Self::Unknown(Some(it)) = self {
            Rc::unwrap_or_clone(it)
        } else {
            Derived::default()
        };
        Self::Unknown(Some(Rc::new(Derived { symbol: Some(symbol), ..known })))
    }

    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Unknown(Some(it)) if it.is_lost) || self.parts().any(Self::is_lost)
    }

    /// Whether all of it is known.
    pub fn is_constant(&self) -> bool {
        !matches!(self, Self::Many(..) | Self::Either(_) | Self::Source(_) | Self::Unknown(_))
            && self.parts().all(Self::is_constant)
    }

    /// Whether `text` is written out somewhere in it.
    pub fn mentions(&self, text: &str) -> bool {
        matches!(self, Self::Text(own) if own.contains(text))
            || self.parts().any(|it| it.mentions(text))
    }

    /// Names what has no spelling after the declaration that holds it, so that two references to
    /// that declaration are known to be equal.
    pub fn named_after(self, node: Node) -> Self {
        let is_vague = |one: &Self| {
            matches!(one, Self::Unknown(_)) && one.piece() == Piece::Unknown
                || matches!(one, Self::Template(parts) if parts.iter().any(|it| it.piece() == Piece::Unknown))
        };
        let named = |value: &Self, part| match value.piece() {
            Piece::Unknown if !matches!(value, Self::Json(_)) => {
                value.opaque().named(Symbol { part, ..Symbol::of(node) })
            }
            _ => value.clone(),
        };
        let name = |one: &Self| match one {
            Self::Template(parts) => {
                Self::Template(parts.iter().zip(0..).map(|(it, at)| named(it, Some(at))).collect())
            }
            Self::Unknown(_) => named(one, None),
            _ => one.clone(),
        };
        match self.alternatives().iter().any(is_vague) {
            true => Self::either(self.alternatives().iter().map(name)),
            false => self,
        }
    }

    /// The parts of a template, joined.
    pub fn joined(given: &[Self]) -> Self {
        if given.contains(&Self::Absent) {
            return Self::Absent;
        }
        let flat = given.iter().flat_map(|part| match part.present().exactly_one() {
            Ok(Self::Template(parts)) => &parts[..],
            _ if part.as_text().is_some_and(|text| text.is_empty()) => &[],
            _ => std::slice::from_ref(part),
        });
        let (mut parts, mut bytes) = (Vec::<Self>::new(), 0);
        for part in flat {
            let text: Option<Arc<str>> = part.as_text();
            bytes += text.as_deref().map_or(0, str::len);
            if bytes > MAX_TEXT_BYTES || parts.len() > MAX_TEMPLATE_PARTS {
                return Self::computed(given);
            }
            match (parts.last_mut(), text) {
                (Some(Self::Text(last)), Some(text)) if bytes <= MAX_JOINED_BYTES => {
                    *last = format!("{last}{text}").into();
                }
                (_, text) => parts.push(text.map_or_else(|| part.clone(), Self::Text)),
            }
        }
        match &parts[..] {
            [] => Self::Text("".into()),
            [only] => only.clone(),
            _ => Self::Template(parts.into()),
        }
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

    /// How a text is written, with its unknown parts.
    pub fn spelling(&self) -> Option<Spelling> {
        self.agreed(|one| match one {
            Self::Template(parts) => Some(parts.iter().map(Self::piece).collect()),
            _ => Some(Spelling::from_iter([one.piece()])).filter(Spelling::is_definite),
        })
    }

    /// The spelling of each text inside it.
    pub fn spellings(&self) -> impl Iterator<Item = Spelling> {
        self.leaves().into_iter().filter_map(Self::spelling)
    }

    fn piece(&self) -> Piece {
        let piece = self.agreed(|one| match one {
            Self::Unknown(Some(derived)) => derived.symbol.clone().map(Piece::Symbol),
            Self::Source(source) if source.keys.0.is_empty() => {
                let path = vec![source.attribute.clone()?];
                Some(Piece::Symbol(Symbol { path, ..Symbol::of(source.node) }))
            }
            other => other.as_text().map(Piece::Text),
        });
        piece.unwrap_or(Piece::Unknown)
    }

    /// Whether it is null or empty, and so as good as not set.
    pub fn is_blank(&self) -> Option<bool> {
        self.agreed(|one| match one {
            Self::Null => Some(true),
            Self::Bool(_) | Self::Number(_) | Self::Json(_) => Some(false),
            Self::Text(text) => Some(text.is_empty()),
            Self::Template(parts) => {
                parts.iter().any(|part| part.is_blank() == Some(false)).then_some(false)
            }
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
            Self::List(items) | Self::Either(items) | Self::Template(items) => {
                Box::new(items.iter())
            }
            Self::Map(pairs) => Box::new(pairs.values()),
            Self::Many(item, _) | Self::Json(item) => Box::new(std::iter::once(&**item)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Every value inside it that is no collection and no choice.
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
        let (mut sources, mut open) = (Vec::new(), vec![(self, false)]);
        while let Some((value, is_in_text)) = open.pop() {
            let found =
                |it: &Source| Source { is_computed: it.is_computed || is_in_text, ..it.clone() };
            match value {
                Self::Source(source) => sources.push(found(source)),
                Self::Unknown(Some(derived)) => sources.extend(derived.sources.iter().map(found)),
                Self::Template(_) | Self::Json(_) => {
                    open.extend(value.parts().map(|it| (it, true)))
                }
                _ => open.extend(value.parts().map(|it| (it, is_in_text))),
            }
        }
        sources.sort();
        sources.dedup();
        sources
    }

    /// The value, or only its sources if it is too large to carry on.
    pub fn bounded(self) -> Self {
        let mut budget = MAX_PARTS;
        if self.fits(&mut budget, MAX_DEPTH) { self } else { self.opaque() }
    }

    fn fits(&self, budget: &mut usize, depth: usize) -> bool {
        let cost = if let Self::Unknown(Some(derived)) = self { derived.sources.len() } else { 0 };
        *budget = budget.saturating_sub(1 + cost);
        *budget > 0 && depth > 0 && self.parts().all(|part| part.fits(budget, depth - 1))
    }
}
