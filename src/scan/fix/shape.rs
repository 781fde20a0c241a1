//! What can be told of a block from its text alone, and so holds for every caller of its module.

use crate::scan::terraform::module::{Declaration, Module};
use crate::scan::terraform::syntax::{Expr, Reference, Step};

/// How many locals in a row are looked through.
const MAX_LOCALS: usize = 3;

/// A block, with the module that has its text.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub module: &'a Module,
    pub block: &'a Declaration,
}

impl<'a> Shape<'a> {
    pub fn name(self) -> &'a str {
        &self.block.name
    }

    pub fn is_repeated(self) -> bool {
        self.block.repetition().is_some()
    }

    /// The text of OpenTofu's `enabled`. The block is null while that is false.
    pub fn enabled(self) -> Option<&'a str> {
        let entry = self.block.body.blocks("lifecycle").find_map(|it| it.entry("enabled"))?;
        Some(self.module.text(entry.value_span))
    }

    /// How the block's own arguments name its instance.
    pub fn own_key(self) -> Option<&'static str> {
        let is_counted = *self.block.repetition()?.name == *"count";
        Some(if is_counted { "count.index" } else { "each.key" })
    }

    /// It has no `count`, or one such as `var.create ? 1 : 0`.
    pub fn has_at_most_one(self) -> bool {
        !self.is_repeated()
            || self.block.body.get("count").is_some_and(|it| self.is_at_most_one(it))
    }

    fn is_at_most_one(self, count: &Expr) -> bool {
        match count {
            Expr::Number(number) => *number <= 1.0,
            Expr::Conditional(parts) => {
                parts[1..].iter().all(|arm| matches!(arm, Expr::Number(..=1.0)))
            }
            Expr::Reference(_) => self
                .local(count)
                .is_some_and(|it| !matches!(it, Expr::Reference(_)) && self.is_at_most_one(it)),
            _ => false,
        }
    }

    /// Whether it has an instance for each instance of `other`, under the same key, and no more.
    pub fn is_repeated_like(self, other: Shape<'_>) -> bool {
        let written = |shape: Shape<'_>| {
            let text = shape.module.text(shape.block.repetition()?.span);
            Some(text.split_whitespace().collect::<String>())
        };
        let name = other.name();
        let over_it = [format!("for_each={name}"), format!("count=length({name})")];
        self.own_key() == other.own_key()
            && self.enabled() == other.enabled()
            && (written(self) == written(other)
                || written(self).is_some_and(|it| over_it.contains(&it)))
    }

    /// Whether `argument` can only be some instance of `other`.
    pub fn takes_only(self, argument: &str, other: Shape<'_>) -> bool {
        self.block.body.get(argument).is_some_and(|it| self.yields_only(it, other, MAX_LOCALS))
    }

    /// Whether a value is made of attributes of `other`, and otherwise only of blanks.
    fn yields_only(self, value: &Expr, other: Shape<'_>, locals: usize) -> bool {
        let all = |parts: &[Expr]| parts.iter().all(|it| self.yields_only(it, other, locals));
        match value {
            Expr::Null => true,
            Expr::Text(text) => text.is_empty(),
            Expr::List(items) => all(items),
            Expr::Conditional(parts) => all(&parts[1..]),
            Expr::Traversal(of, _) => self.yields_only(of, other, locals),
            Expr::Reference(it) if other.steps_after_name(it).is_some() => true,
            Expr::Reference(_) => self
                .local(value)
                .is_some_and(|it| locals > 0 && self.yields_only(it, other, locals - 1)),
            Expr::Call(call) => match (call.function.as_str(), &call.arguments[..]) {
                ("element", [list, _]) | ("join", [_, list]) => {
                    self.yields_only(list, other, locals)
                }
                ("coalesce" | "compact" | "concat" | "one" | "toset" | "try", parts) => all(parts),
                _ => false,
            },
            _ => false,
        }
    }

    /// The value of the local that an expression names outright.
    fn local(self, value: &Expr) -> Option<&'a Expr> {
        let Expr::Reference(reference) = value else { return None };
        let is_local = *reference.root == *"local" && reference.steps.len() == 1;
        let index = self.module.find(&value.as_name().filter(|_| is_local)?)?;
        self.module.declarations[index].body.get("value")
    }

    /// Whether each of its instances takes, in `argument`, the instance of `other` with its own key.
    pub fn is_keyed_like(self, argument: &str, other: Shape<'_>) -> bool {
        let Some([Expr::Reference(given)]) = self.block.body.get(argument).map(Expr::items) else {
            return false;
        };
        let text = self.module.text(given.span);
        let is_over_it = self.block.body.get("for_each").and_then(Expr::as_name).as_deref()
            == Some(other.name());
        let by_key = self
            .own_key()
            .is_some_and(|key| text.starts_with(&format!("{}[{key}].", other.name())));
        self.is_repeated_like(other) && (by_key || is_over_it && text.starts_with("each.value."))
    }

    /// All of its instances, as a list.
    pub fn as_list(self) -> String {
        match self.own_key() {
            None => format!("[{}]", self.name()),
            Some("count.index") => self.name().to_owned(),
            Some(_) => format!("values({})", self.name()),
        }
    }

    /// The rest of a reference to this block.
    pub fn steps_after_name(self, reference: &Reference) -> Option<&[Step]> {
        let mut parts = self.name().split('.');
        let mut steps = reference.steps.iter();
        let is_same = parts.next() == Some(&reference.root)
            && parts.all(|part| steps.next().and_then(Step::as_attribute) == Some(part));
        is_same.then_some(steps.as_slice())
    }

    /// The text between the name and the attribute, such as `[0]`, of a reference to one of its attributes.
    pub fn index_before(self, attributes: &[&str], reference: &Reference) -> Option<&'a str> {
        let (last, keys) = self.steps_after_name(reference)?.split_last()?;
        let attribute = last.as_attribute().filter(|it| attributes.contains(it))?;
        let text = self.module.text(reference.span).strip_prefix(self.name())?;
        text.strip_suffix(attribute)?
            .strip_suffix('.')
            .filter(|_| keys.len() == usize::from(self.is_repeated()))
    }
}
