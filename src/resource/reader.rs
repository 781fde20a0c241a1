//! Reads typed values out of inputs, collecting every failure and skipping unknowns.

use std::cell::RefCell;
use std::str::FromStr;

use strum::VariantNames;

use super::{Attribute, Inputs, Object, Usage, Value};
use crate::policy::{ParseError, quote};
use crate::readiness::{FailureKind, Input, Secret};
use crate::wording::{Failure, Name, Spelling};

pub const MAX_ENTRIES: usize = 100;

/// Collects the failures of one set of inputs.
pub struct Reader<'a> {
    pub inputs: &'a Inputs,
    pub spelling: Spelling,
    failures: RefCell<Vec<Failure>>,
}

/// One value, and where it stands.
#[derive(Clone)]
pub struct Field<'a> {
    reader: &'a Reader<'a>,
    attribute: Name,
    /// What follows the attribute's name in a path, such as `[0].actions`.
    path: String,
    value: &'a Value,
    hidden: bool,
}

impl<'a> Reader<'a> {
    pub fn new(inputs: &'a Inputs, spelling: Spelling) -> Self {
        let stray = |name: &String| {
            Failure::new(
                FailureKind::Invalid,
                format!("Unknown property {}", quote(name)),
                "Check its spelling against the reference. It would otherwise be ignored.",
            )
        };
        Self { inputs, spelling, failures: RefCell::new(inputs.strays.iter().map(stray).collect()) }
    }

    pub fn field(&'a self, attribute: impl Into<Name>) -> Field<'a> {
        let attribute = attribute.into();
        let value = Value::field(&self.inputs.values, attribute.key());
        Field {
            reader: self,
            attribute,
            path: String::new(),
            value,
            hidden: self.inputs.secrets.contains(attribute.key()),
        }
    }

    pub fn refuse(&self, failure: Failure) {
        self.failures.borrow_mut().push(failure);
    }

    pub fn is_known(&self, attribute: impl Into<Name>) -> bool {
        !Value::field(&self.inputs.values, attribute.into().key()).has_unknown()
    }

    /// Whether the input is known and nothing was wrong with it.
    pub fn is_sound(&self, input: Input) -> bool {
        self.is_known(input)
            && self.failures.borrow().iter().all(|failure| failure.attribute != Some(input.into()))
    }

    pub fn failures(&self) -> Vec<Failure> {
        self.failures.take()
    }
}

impl<'a> Field<'a> {
    pub fn refuse(&self, detail: impl Into<String>) {
        let summary = format!("Invalid `{}{}`", self.spelling().plain(self.attribute), self.path);
        self.reader.refuse(Failure::new(FailureKind::Invalid, summary, detail).on(self.attribute));
    }

    pub fn spelling(&self) -> Spelling {
        self.reader.spelling
    }

    pub fn is_set(&self) -> bool {
        *self.value != Value::Null
    }

    pub fn is_unknown(&self) -> bool {
        *self.value == Value::Unknown
    }

    pub fn is_text(&self) -> bool {
        matches!(self.value, Value::Text(_))
    }

    pub fn is_empty_list(&self) -> bool {
        matches!(self.value, Value::List(items) if items.is_empty())
    }

    pub fn required(self) -> Self {
        if !self.is_set() {
            self.refuse("It is required, and must not be null.");
        }
        self
    }

    /// An empty string counts as unset, as it does in the AWS provider's settings.
    pub fn unless_empty(self) -> Self {
        match self.value {
            Value::Text(text) if text.is_empty() => Self { value: &Value::Null, ..self },
            _ => self,
        }
    }

    /// No message will show its value.
    pub fn hidden(self) -> Self {
        Self { hidden: true, ..self }
    }

    pub fn text(&self) -> Option<String> {
        self.shaped("a string", self.value.text())
    }

    pub fn secret(&self) -> Option<Secret> {
        self.text().map(Secret::new)
    }

    /// `parse` says why a text is not `what`.
    pub fn parse<T, E: Into<ParseError>>(
        &self,
        what: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Option<T> {
        let text = self.text()?;
        let refuse = |why: E| {
            let why = if self.hidden { why.into().withheld() } else { why.into() };
            // A policy document may hold an external id.
            let subject = if self.hidden || text.contains('{') {
                "The value".to_owned()
            } else {
                quote(&text)
            };
            self.refuse(format!("{subject} is not {what}: {why}."));
        };
        parse(&text).map_err(refuse).ok()
    }

    /// The text, if `is_valid` says that it is `what`.
    pub fn check(
        &self,
        what: &str,
        rule: &str,
        is_valid: impl FnOnce(&str) -> bool,
    ) -> Option<String> {
        self.parse(
            what,
            |text| if is_valid(text) { Ok(text.to_owned()) } else { Err(rule.to_owned()) },
        )
    }

    pub fn choice<T: FromStr + VariantNames>(&self) -> Option<T> {
        self.one_of(T::VARIANTS)
    }

    pub fn flag(&self) -> Option<bool> {
        self.one_of(&["true", "false"])
    }

    fn one_of<T: FromStr>(&self, names: &[&str]) -> Option<T> {
        let refusal = |_| format!("it must be one of {}", names.join(", "));
        self.parse("a choice here", |text| text.parse().map_err(refusal))
    }

    /// What `read` makes of the value, or `default` if none is set.
    pub fn or<T>(&self, default: Option<T>, read: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        if self.is_set() { read(self) } else { default }
    }

    /// What `read` makes of each item of a list or a set.
    pub fn each<T, C: FromIterator<T>>(&self, read: impl Fn(&Self) -> Option<T>) -> C {
        self.items().iter().filter_map(read).collect()
    }

    pub fn items(&self) -> Vec<Self> {
        self.items_up_to(MAX_ENTRIES)
    }

    pub fn items_up_to(&self, limit: usize) -> Vec<Self> {
        self.list_up_to(limit).map(|(_, item)| item.required()).collect()
    }

    /// The items that are not null, each with its index.
    pub fn present_items(&self) -> Vec<(usize, Self)> {
        self.list_up_to(MAX_ENTRIES).filter(|(_, item)| item.is_set()).collect()
    }

    fn list_up_to(&self, limit: usize) -> impl Iterator<Item = (usize, Self)> {
        let items = self
            .shaped("a list", if let Value::List(items) = self.value { Some(items) } else { None });
        let items =
            items.filter(|items| self.fits(items.len(), limit)).into_iter().flatten().enumerate();
        // Flags are not numbered, and a Terraform set has no order.
        let is_ordered = self.path.is_empty()
            && matches!(
                self.attribute,
                Name::Input(Input::Policies | Input::PolicyDocuments | Input::Permissions)
            );
        items.map(move |(index, item)| {
            let is_numbered = self.reader.spelling != Spelling::Cli
                && (is_ordered || matches!(item, Value::Map(_)));
            let step = if is_numbered { format!("[{index}]") } else { String::new() };
            (index, self.child(step, item))
        })
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let entries = self
            .object()
            .filter(|entries| self.fits(entries.len(), MAX_ENTRIES))
            .into_iter()
            .flatten();
        entries.map(|(key, value)| (key.as_str(), self.child(String::new(), value))).collect()
    }

    /// One attribute of an object. An unknown object has unknown attributes.
    pub fn get(&self, name: &str) -> Self {
        let path = self.reader.spelling.pick(
            format!(".{name}"),
            format!(".{}", self.reader.spelling.bare(name)),
            String::new(),
        );
        match self.value {
            Value::Map(fields) => self.child(path, Value::field(fields, name)),
            _ => self.child(path, &Value::Unknown),
        }
    }

    /// The items that are objects. Anything else in the list is refused.
    pub fn objects(&self) -> Vec<Self> {
        self.items()
            .into_iter()
            .filter(|item| item.is_unknown() || item.object().is_some())
            .collect()
    }

    /// The same for a second look, which refuses nothing again.
    pub fn objects_unchecked(&self) -> Vec<Self> {
        let Value::List(items) = self.value else { return Vec::new() };
        let objects = items.iter().enumerate().filter(|(_, item)| matches!(item, Value::Map(_)));
        objects
            .take(MAX_ENTRIES)
            .map(|(index, item)| self.child(format!("[{index}]"), item))
            .collect()
    }

    /// Refuses each attribute of this object that `fields` declares only for that, and says
    /// whether there was one.
    pub fn refuse_declared(&self, fields: &[Attribute]) -> bool {
        let mut refused = false;
        for declared in fields.iter().filter(|field| field.usage == Usage::Refused) {
            let field = self.get(declared.name);
            if field.is_set() && !field.is_unknown() {
                field.refuse(declared.description);
                refused = true;
            }
        }
        refused
    }

    pub fn object(&self) -> Option<&'a Object> {
        self.shaped(
            "an object",
            if let Value::Map(fields) = self.value { Some(fields) } else { None },
        )
    }

    fn child(&self, step: String, value: &'a Value) -> Self {
        Self { path: self.path.clone() + &step, value, ..self.clone() }
    }

    fn shaped<T>(&self, shape: &str, read: Option<T>) -> Option<T> {
        if read.is_none() && self.is_set() && !self.is_unknown() {
            self.refuse(format!("It must be {shape}."));
        }
        read
    }

    fn fits(&self, count: usize, limit: usize) -> bool {
        if count > limit {
            self.refuse(format!("It has {count} entries, and the limit is {limit}."));
        }
        count <= limit
    }
}
