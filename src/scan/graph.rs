//! What both readers build: resources, their order, and where their inputs come from.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::address::Address;
use super::order::{Node, Order};
use super::source::Place;
use super::value::{Presence, Source, Spelling, Value};

/// One root module with all that it calls, or one Pulumi stack.
pub struct Graph {
    pub root: String,
    pub language: Language,
    /// Its other nodes, such as locals and outputs, only pass order on.
    pub order: Order,
    pub resources: BTreeMap<Node, Resource>,
    /// The root comes first.
    pub scopes: Vec<Scope>,
    /// Those in the user's own code.
    pub ignore_comments: Vec<Rc<IgnoreComment>>,
    pub interface: Interface,
}

/// What a root module leaves to whoever uses it.
#[derive(Default)]
pub struct Interface {
    /// The variables whose default switches something off.
    pub optional: HashSet<Node>,
    /// What its outputs hold, if it may have callers that are out of sight.
    pub handed_out: Vec<Source>,
}

/// One name in an `iamready-ignore` comment. It may be no rule's.
pub struct IgnoreComment {
    pub rule: Arc<str>,
    pub place: Place,
}

/// What an edit is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Terraform,
    TypeScript,
    Python,
    /// Pulumi in another language, or in one that its states do not show.
    OtherPulumi,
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
    pub conditions: Conditions,
    /// It has `count` or `for_each`.
    pub is_repeated: bool,
    /// The keys of a policy's instances, if they are known.
    pub keys: Vec<Arc<str>>,
    pub provider: Option<Node>,
    /// Only those that the catalog asks for, and that are not certainly null or empty.
    pub inputs: Vec<Input>,
    /// Making it takes a fixed pause.
    pub sleeps: bool,
    /// What is given to code that the scan cannot see into: a command that making it runs, or the
    /// unread module that it stands for.
    pub given: Vec<Source>,
    /// It has an argument for a resource policy.
    pub has_policy: bool,
    /// It is a gate that `gateRoles` made, for the consumers that need one.
    pub is_automatic: bool,
    /// It has a `create_before_destroy` that is not plainly false.
    pub creates_first: bool,
    /// How an ordinary edit can replace this policy by an equal one.
    pub churn: Option<Churn>,
    /// The comments that silence a rule for it.
    pub ignored: Vec<Rc<IgnoreComment>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Managed,
    /// A data source, or another way to read what exists already.
    Lookup,
    /// A data source or an ephemeral resource that runs something, such as a function.
    Invocation,
    /// The same as an action, which runs when a resource that triggers it is made.
    Action,
    Provider,
    /// The outputs of a module that could not be read.
    Unread,
}

/// What must hold for a block to have any instance.
#[derive(Clone, Default)]
pub struct Conditions {
    pub known: Vec<Condition>,
    /// One follows from constants alone, through a function that the scan does not run. So it may
    /// never hold, whatever the root is given.
    pub may_be_false: bool,
}

impl Conditions {
    /// Adds those of the calls around the block.
    pub fn within(mut self, outer: &Self) -> Self {
        self.known.extend_from_slice(&outer.known);
        self.may_be_false |= outer.may_be_false;
        self
    }
}

/// That an unknown value equals a constant, or differs from it.
#[derive(Clone, Debug)]
pub struct Condition {
    pub subject: Spelling,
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
    /// This very update deletes an equal policy after it.
    Twin,
}

/// One argument, at any depth of nested blocks.
pub struct Input {
    /// The top-level argument or block.
    pub name: String,
    /// The argument itself, which is `name` unless it is nested.
    pub field: String,
    pub place: Option<Place>,
    /// It is in a block that may not be there.
    pub is_conditional: bool,
    pub value: Value,
}

impl Graph {
    pub fn address(&self, node: Node) -> String {
        self.locate(node).shortened(usize::MAX)
    }

    pub fn locate(&self, node: Node) -> Address {
        let resource = &self[node];
        Address::new(self.scopes[resource.scope].call.as_ref(), &resource.name)
    }

    pub fn installed_at(&self, node: Node) -> Option<&Place> {
        self.scopes[self[node].scope].installed_at.as_ref()
    }

    /// For each node that sets or inherits `create_before_destroy`, a resource that sets it. The
    /// setting passes from a node to all that the node waits for, unless `stops` holds for the node.
    pub fn creates_first(&self, stops: impl Fn(Node) -> bool) -> HashMap<Node, Node> {
        let mut origins = HashMap::new();
        for &node in self.order.sequence().iter().rev() {
            let own = self.resources.get(&node).is_some_and(|it| it.creates_first).then_some(node);
            let mut later = self.order.after(node).filter(|later| !stops(*later));
            if let Some(origin) = own.or_else(|| later.find_map(|it| origins.get(&it).copied())) {
                origins.insert(node, origin);
            }
        }
        origins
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
            conditions: Conditions::default(),
            is_repeated: false,
            keys: Vec::new(),
            provider: None,
            inputs: Vec::new(),
            sleeps: false,
            given: Vec::new(),
            has_policy: false,
            is_automatic: false,
            creates_first: false,
            churn: None,
            ignored: Vec::new(),
        }
    }

    pub fn exists(&self) -> bool {
        self.presence != Presence::Empty
    }

    /// Whether it may exist while `other` does.
    pub fn exists_with(&self, other: &Self) -> bool {
        let is_ruled_out =
            |own: &Condition| other.conditions.known.iter().any(|it| own.contradicts(it));
        self.exists() && !self.conditions.known.iter().any(is_ruled_out)
    }
}
