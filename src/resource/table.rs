//! What a row of an attribute table holds. The tables give the Terraform schema, `schema.json`
//! and the reference pages.

use crate::readiness::Spelling;

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    /// As Terraform spells it.
    pub name: &'static str,
    pub kind: Kind,
    pub usage: Usage,
    pub sensitive: bool,
    /// Markdown, with other attributes in Terraform's spelling.
    pub description: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Text,
    /// One of some words. The first field names the type in SDKs.
    Choice(&'static str, &'static [&'static str]),
    /// A policy document in JSON.
    Document,
    Bool,
    Number,
    Set,
    List,
    Documents,
    Map,
    MapOfLists,
    /// A list attribute of objects. The first field names the type in SDKs.
    Objects(&'static str, &'static [Attribute]),
    /// In Terraform a repeatable block, and in Pulumi a list of objects.
    Blocks(&'static str, &'static [Attribute]),
    /// In Terraform one block at most, and in Pulumi an object.
    Block(&'static str, &'static [Attribute]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Required,
    Optional,
    /// Optional, and changing it does not wait again.
    Timing,
    Output,
}

impl Attribute {
    pub(super) const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, usage: Usage::Optional, sensitive: false, description }
    }

    pub(super) const fn used(mut self, usage: Usage) -> Self {
        self.usage = usage;
        self
    }

    pub(super) const fn sensitive(mut self) -> Self {
        self.sensitive = true;
        self
    }

    /// The attributes of its objects, if it holds objects.
    pub fn fields(&self) -> &'static [Self] {
        match self.kind {
            Kind::Objects(_, fields) | Kind::Blocks(_, fields) | Kind::Block(_, fields) => fields,
            _ => &[],
        }
    }

    /// The description, with the attributes that it mentions in the reader's spelling.
    pub fn describe(&self, spelling: Spelling) -> String {
        let tables = super::GATE.iter().chain(super::SETTINGS);
        let all = tables.flat_map(|attribute| attribute.fields().iter().chain([attribute]));
        all.fold(self.description.to_owned(), |text, other| {
            text.replace(&format!("`{}`", other.name), &spelling.of(other.name))
        })
    }
}
