//! What both readers build: resources, their order, and where their inputs come from.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::address::Address;
use super::order::{Node, Order};
use super::rule::RuleSet;
use super::source::Place;

/// One root module with all that it calls, or one Pulumi stack.
pub struct Graph {
    pub root: String,
    pub language: Language,
    /// Its other nodes, such as locals and outputs, only pass order on.
    pub order: Order,
    pub resources: BTreeMap<Node, Resource>,
    /// The root comes first.
    pub scopes: Vec<Scope>,
}

/// What an edit is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Terraform,
    Pulumi,
}

/// The root module, or one call of a module.
#[derive(Default)]
pub struct Scope {
    pub call: Option<Address>,
    /// For code that the user cannot edit: the user's own call that brings it in.
    pub installed_at: Option<Place>,
}

pub struct Resource {
    /// The address within its scope, or the URN.
    pub name: String,
    pub scope: usize,
    /// The type as Terraform names it. For a provider, its name.
    pub kind: String,
    pub mode: Mode,
    pub place: Option<Place>,
    pub presence: Presence,
    /// It has no instance unless all of these hold.
    pub conditions: Vec<Condition>,
    /// It has `count` or `for_each`.
    pub is_repeated: bool,
    pub provider: Option<Node>,
    /// Only those that the catalog asks for, and that are not certainly null or empty.
    pub inputs: Vec<Input>,
    /// Making it takes a fixed pause.
    pub sleeps: bool,
    /// It sets `create_before_destroy`.
    pub creates_first: bool,
    /// How an ordinary edit can replace this policy by an equal one.
    pub churn: Option<Churn>,
    pub ignored: RuleSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Managed,
    /// A data source, or another way to read what exists already.
    Lookup,
    Provider,
    /// The outputs of a module that could not be read.
    Unread,
}

/// Whether a block has any instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Empty,
    Unknown,
    Certain,
}

/// That an unknown value equals a constant, or differs from it.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Spelled as an input's texts are.
    pub subject: Arc<str>,
    /// `None` is null.
    pub constant: Option<Arc<str>>,
    pub is_equal: bool,
}

impl Condition {
    fn contradicts(&self, other: &Self) -> bool {
        self.subject == other.subject
            && match self.constant == other.constant {
                true => self.is_equal != other.is_equal,
                false => self.is_equal && other.is_equal,
            }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Churn {
    /// It takes its identity from a list, by `count.index`.
    Position,
    /// It takes its identity from this data source, which a plan may put off.
    Deferred(Node),
}

/// One argument, at any depth of nested blocks.
#[derive(Default)]
pub struct Input {
    /// The top-level argument or block.
    pub name: String,
    /// The argument itself, which is `name` unless it is nested.
    pub field: String,
    pub place: Option<Place>,
    /// The resources whose attributes the value may hold.
    pub sources: Vec<Source>,
    /// The texts that it may hold. What is not known is written `${var.name}`, `${#NODE}` after the
    /// declaration that it comes from, or [`UNKNOWN_TEXT`].
    /// These may be secret: compare them, and never show them.
    pub texts: Vec<Arc<str>>,
    /// The value is one text, number or boolean, and wholly known.
    pub is_literal: bool,
}

pub const UNKNOWN_TEXT: &str = "${?}";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub node: Node,
    pub keys: Keys,
    /// `None` for the whole resource, or if the reader cannot tell.
    pub attribute: Option<Arc<str>>,
}

/// The instance keys that are known, each with the resource or module call that it indexes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keys(pub Vec<(Node, Arc<str>)>);

impl Keys {
    /// Whether both can mean the same instance.
    pub fn overlap(&self, other: &Self) -> bool {
        let differs = |(of, key): &(Node, Arc<str>)| {
            other.0.iter().any(|(other_of, other_key)| of == other_of && key != other_key)
        };
        !self.0.iter().any(differs)
    }
}

impl Graph {
    pub fn address(&self, node: Node) -> String {
        self.locate(node).to_string()
    }

    pub fn locate(&self, node: Node) -> Address {
        let resource = &self[node];
        Address::new(self.scopes[resource.scope].call.as_ref(), &resource.name)
    }

    pub fn installed_at(&self, node: Node) -> Option<&Place> {
        self.scopes[self[node].scope].installed_at.as_ref()
    }
}

impl std::ops::Index<Node> for Graph {
    type Output = Resource;

    fn index(&self, node: Node) -> &Resource {
        &self.resources[&node]
    }
}

impl Resource {
    pub fn new(name: String, kind: String, mode: Mode, place: Option<Place>) -> Self {
        Self {
            name,
            scope: 0,
            kind,
            mode,
            place,
            presence: Presence::Certain,
            conditions: Vec::new(),
            is_repeated: false,
            provider: None,
            inputs: Vec::new(),
            sleeps: false,
            creates_first: false,
            churn: None,
            ignored: RuleSet::default(),
        }
    }

    pub fn exists(&self) -> bool {
        self.presence != Presence::Empty
    }

    /// Whether it may exist while `other` does.
    pub fn exists_with(&self, other: &Self) -> bool {
        let is_ruled_out = |own: &Condition| other.conditions.iter().any(|it| own.contradicts(it));
        self.exists() && !self.conditions.iter().any(is_ruled_out)
    }

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }
}

impl Input {
    pub fn literal(&self) -> Option<&str> {
        self.texts.first().filter(|_| self.is_literal).map(|text| &**text)
    }
}
