//! What a row of an attribute table holds. The tables give the Terraform schema, `schema.json`
//! and the reference pages.

use strum::VariantNames;

use super::Enforcement;
use crate::readiness::{ArrivalCheck, Evidence, Mode};

pub(super) const MODE: Kind = Kind::Choice("Mode", Mode::VARIANTS);
pub(super) const ARRIVAL_CHECK: Kind = Kind::Choice("ArrivalCheck", ArrivalCheck::VARIANTS);
pub(super) const ENFORCEMENT: Kind = Kind::Choice("Enforcement", Enforcement::VARIANTS);
pub(super) const EVIDENCE: Kind = Kind::Choice("Evidence", Evidence::VARIANTS);

/// All that the front ends need to know of one of a gate's inputs.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub attribute: Attribute,
    pub on_change: OnChange,
    pub secrecy: Secrecy,
    /// What stands for its flag's value in `--help`.
    pub placeholder: &'static str,
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnChange {
    Waits,
    /// Keeps the outputs of the last wait.
    Keeps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Secret if the user marks it so. Sentences speak of it, so they are then secret too.
    Quoted,
    /// Secret if the user marks it so. No sentence speaks of it.
    Unquoted,
    /// Always secret, and no sentence shows it.
    Sensitive,
}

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
    /// A whole number.
    Count,
    Set,
    List,
    Documents,
    Map,
    MapOfLists,
    /// A list attribute of objects. The first field names the type in SDKs.
    Objects(&'static str, &'static [Attribute]),
    /// A resource or an object, of which only these attributes are kept.
    Resource(&'static [Attribute]),
    Resources(&'static [Attribute]),
    /// In Terraform a repeatable block, and in Pulumi a list of objects.
    Blocks(&'static str, &'static [Attribute]),
    /// In Terraform one block at most, and in Pulumi an object.
    Block(&'static str, &'static [Attribute]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Required,
    /// Required, unless another input gives it. It is then an output.
    Derivable,
    Optional,
    /// Another spelling of an optional attribute, which SDKs and the reference leave out.
    Alias,
    /// Declared only so that Terraform does not drop it in silence. Its description is the refusal.
    Refused,
    Output,
}

impl Attribute {
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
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

    /// Whether SDKs and the reference have it.
    pub fn is_published(&self) -> bool {
        !matches!(self.usage, Usage::Alias | Usage::Refused)
    }

    /// The attributes of its objects, if it holds objects.
    pub fn fields(&self) -> &'static [Self] {
        match self.kind {
            Kind::Objects(_, fields) | Kind::Blocks(_, fields) | Kind::Block(_, fields) => fields,
            Kind::Resource(fields) | Kind::Resources(fields) => fields,
            _ => &[],
        }
    }
}
