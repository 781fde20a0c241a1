//! Every form of edit that `--fix` makes, laid out as `terraform fmt` would.
//!
//! An edit adds one item at one place. All the items for a place, whichever roles they are for, are
//! written together.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey};
use itertools::Itertools;

use super::layout::{arguments, heading, indent_of, indented};
use super::shape::Shape;
use crate::scan::code;
use crate::scan::source::SourceFile;
use crate::scan::terraform::syntax::{Body, Expr, Span};

#[derive(Clone)]
pub struct Edit {
    pub file: Arc<SourceFile>,
    pub form: Form,
    pub item: Item,
}

/// A piece of code. In a list, a collection stands for its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub code: String,
    pub is_collection: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Form {
    /// The item takes the place of a reference.
    Replace(Range<usize>),
    /// A value becomes `[value, items…][0]`, which is the same value but waits for the items.
    Carry(Range<usize>),
    /// The items join a list.
    Extend { list: Range<usize>, may_be_null: bool },
    /// A block gains an argument that lists the items.
    AddList(Inside, String),
    /// An object gains pairs, such as `a = b`.
    AddPairs(Range<usize>),
    /// Top-level blocks follow the one that ends here.
    AddBlocks(usize),
    /// `required_providers` gains an entry with these arguments. The items are its aliases, if any.
    Require(Host, Vec<(&'static str, String)>),
    /// An entry of `required_providers` gains aliases.
    AddAliases(Range<usize>),
}

/// The nearest thing to a `required_providers` block that a module has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Host {
    List(Inside),
    /// A `terraform` block.
    Settings(Inside),
    File,
}

/// A block's bytes, and where its first entry starts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Inside(Range<usize>, Option<usize>);

/// Bytes of a file, with the text that takes their place.
pub type Splice = (Range<usize>, String);

impl Edit {
    pub fn new(file: &Arc<SourceFile>, form: Form, item: impl Into<Item>) -> Self {
        Self { file: file.clone(), form, item: item.into() }
    }

    /// Adds an item to a list argument of a block, or adds the argument.
    pub fn listing(shape: Shape<'_>, name: &str, item: impl Into<Item>) -> Self {
        let form = match shape.block.body.entry(name) {
            Some(it) => {
                Form::Extend { list: it.value_span.range(), may_be_null: may_be_null(&it.value) }
            }
            None => Form::AddList(Inside::of(shape.block.span, &shape.block.body), name.to_owned()),
        };
        Self::new(shape.file(), form, item)
    }

    /// One more required provider harms no module that links to the file, unless it demands an alias.
    pub fn suits_any_module(&self) -> bool {
        matches!(self.form, Form::Require(Host::List(_), _)) && self.item.code.is_empty()
    }
}

impl Item {
    pub fn many(code: String) -> Self {
        Self { code, is_collection: true }
    }
}

impl From<String> for Item {
    fn from(code: String) -> Self {
        Self { code, is_collection: false }
    }
}

impl Inside {
    pub fn of(block: Span, body: &Body) -> Self {
        Self(block.range(), body.0.first().map(|entry| entry.span.range().start))
    }
}

impl Form {
    pub fn after(block: Shape<'_>) -> Self {
        Self::AddBlocks(block.block.span.range().end)
    }

    pub fn splices(&self, file: &SourceFile, items: &[Item]) -> Vec<Splice> {
        let codes = || items.iter().map(|item| item.code.as_str()).filter(|code| !code.is_empty());
        match self {
            Self::Replace(range) => {
                codes().take(1).map(|it| (range.clone(), it.to_owned())).collect()
            }
            Self::Carry(value) => wrap(value, "[", &format!(", {}][0]", codes().join(", "))),
            Self::Extend { list, may_be_null } => extend(file, list.clone(), *may_be_null, items),
            Self::AddList(block, name) => {
                add_lines(file, block, &format!("{name} = {}", list(items)), "\n")
            }
            Self::AddPairs(object) => add_pairs(file, object, codes()),
            Self::AddBlocks(end) => {
                let line_end = file.line_at(*end).1.end;
                // A block comment that opens on this line may go on past it.
                let at = if file.text[*end..line_end].contains("/*") { *end } else { line_end };
                vec![(at..at, codes().map(|block| format!("\n\n{block}")).join(""))]
            }
            Self::Require(host, pairs) => {
                let aliases =
                    codes().next().map(|_| (ALIASES, format!("[{}]", codes().join(", "))));
                require(file, host, &Vec::from_iter(pairs.iter().cloned().chain(aliases)))
            }
            Self::AddAliases(entry) => match value_in(file, entry, ALIASES) {
                Some(known) => extend(file, known, false, items),
                None => {
                    let pair = format!("{ALIASES} = [{}]", codes().join(", "));
                    add_pairs(file, entry, [pair.as_str()].into_iter())
                }
            },
        }
    }
}

pub const ALIASES: &str = "configuration_aliases";

/// A new list, flattened if it holds a collection.
pub fn list(items: &[Item]) -> String {
    let list = code::list(&Vec::from_iter(items.iter().map(|item| &item.code)));
    match items {
        [only] if only.is_collection => only.code.clone(),
        _ if items.iter().any(|item| item.is_collection) => format!("flatten({list})"),
        _ => list,
    }
}

/// A `terraform` block that requires the provider with these arguments.
pub fn settings_block(pairs: &[(&str, String)]) -> String {
    block("terraform", &block("required_providers", &requirement(pairs)))
}

pub fn block(header: &str, body: &str) -> String {
    format!("{header} {{\n{}\n}}", indented(body, "  "))
}

fn requirement(pairs: &[(&str, String)]) -> String {
    block("iamready =", &arguments(pairs, ""))
}

fn require(file: &SourceFile, host: &Host, pairs: &[(&str, String)]) -> Vec<Splice> {
    match host {
        // A value of many lines moves no other line's `=`, so it needs no gap.
        Host::List(list) => add_lines(file, list, &requirement(pairs), ""),
        Host::Settings(it) => {
            add_lines(file, it, &block("required_providers", &requirement(pairs)), "\n")
        }
        Host::File => {
            let (at, gap) =
                (heading(&file.text).apart, if file.text.is_empty() { "" } else { "\n" });
            vec![(at..at, format!("{}\n{gap}", settings_block(pairs)))]
        }
    }
}

fn wrap(value: &Range<usize>, before: &str, after: &str) -> Vec<Splice> {
    vec![(value.start..value.start, before.to_owned()), (value.end..value.end, after.to_owned())]
}

/// Adds lines at the end of a block, after `gap` if it has others.
fn add_lines(
    file: &SourceFile,
    Inside(block, first): &Inside,
    lines: &str,
    gap: &str,
) -> Vec<Splice> {
    let (outer, brace) = (indent_of(file, block.start), block.end - 1);
    let last_line = file.line_at(brace).1.start;
    if file.text[last_line..brace].trim().is_empty() {
        let inner = first.map_or_else(|| format!("{outer}  "), |at| indent_of(file, at).to_owned());
        let above = file.line_at(last_line.saturating_sub(1)).1;
        let gap = if first.is_none() || file.text[above].trim().is_empty() { "" } else { gap };
        return vec![(last_line..last_line, format!("{gap}{}\n", indented(lines, &inner)))];
    }
    // A block on one line, which has at most one argument.
    let (lines, gap) = (indented(lines, &format!("{outer}  ")), first.map_or("", |_| gap));
    let space_before = |at: usize| file.text[..at].trim_end().len()..at;
    let opening = first.map(|at| (space_before(at), format!("\n{outer}  ")));
    opening.into_iter().chain([(space_before(brace), format!("\n{gap}{lines}\n{outer}"))]).collect()
}

fn add_pairs<'a>(
    file: &SourceFile,
    object: &Range<usize>,
    mut pairs: impl Iterator<Item = &'a str>,
) -> Vec<Splice> {
    let brace = object.end - 1;
    let last_line = file.line_at(brace).1.start;
    let indent = &file.text[last_line..brace];
    if indent.trim().is_empty() {
        let pairs =
            pairs.filter_map(|it| it.split_once(" = ")).map(|(key, it)| (key, it.to_owned()));
        let lines = arguments(&pairs.collect_vec(), &format!("{indent}  "));
        return vec![(last_line..last_line, format!("\n{lines}\n"))];
    }
    let end = file.text[..brace].trim_end().trim_end_matches(',').len();
    vec![(end..end, format!(", {}", pairs.join(", ")))]
}

fn extend(
    file: &SourceFile,
    range: Range<usize>,
    may_be_null: bool,
    items: &[Item],
) -> Vec<Splice> {
    let parsed = hcl_edit::parser::parse_expr(&file.text[range.clone()]).ok();
    let called = parsed.as_ref().and_then(Expression::as_func_call);
    let flattened =
        called.filter(|it| it.name.name.as_str() == "flatten").and_then(|it| it.args.get(0));
    let array = flattened.or(parsed.as_ref()).and_then(|it| Some((it.as_array()?, it.span()?)));
    let codes = |separator| items.iter().map(|item| &item.code).join(separator);
    let Some((array, span)) = array else {
        // `flatten` fails on a null list. `coalesce` would fail on entries of several types.
        let (open, close) =
            if may_be_null { ("[for given in [", "] : given if given != null]") } else { ("", "") };
        return wrap(&range, &format!("flatten([{open}"), &format!("{close}, {}])", codes(", ")));
    };
    let (mut splices, bracket) = (Vec::new(), range.start + span.end - 1);
    let mut insert = |at: usize, text: String| splices.push((at..at, text));
    let last = array.iter().last().and_then(|it| it.span()).map(|it| range.start + it.end);
    let last_line = file.line_at(bracket).1.start;
    if file.text[last_line..bracket].trim().is_empty() {
        if let Some(last) = last.filter(|_| !array.trailing_comma()) {
            insert(last, ",".to_owned());
        }
        let first = array.iter().next().and_then(|it| it.span()).map(|it| range.start + it.start);
        let indent = match first.filter(|at| *at > file.line_at(range.start).1.end) {
            Some(first) => indent_of(file, first).to_owned(),
            None => format!("{}  ", indent_of(file, bracket)),
        };
        insert(last_line, indented(&codes(",\n"), &indent) + ",\n");
    } else {
        let comma = if last.is_some() { ", " } else { "" };
        insert(last.unwrap_or(bracket), format!("{comma}{}", codes(", ")));
    }
    if flattened.is_none() && items.iter().any(|item| item.is_collection) {
        splices.extend(wrap(&range, "flatten(", ")"));
    }
    splices
}

fn may_be_null(list: &Expr) -> bool {
    match list {
        Expr::List(_) | Expr::For(_) => false,
        Expr::Call(call) => match call.function.as_str() {
            "concat" | "flatten" | "values" => false,
            "tolist" | "toset" => call.arguments.iter().any(may_be_null),
            _ => true,
        },
        Expr::Reference(it) => !it.root.starts_with("aws"),
        _ => true,
    }
}

/// The bytes of one value of an object.
fn value_in(file: &SourceFile, object: &Range<usize>, name: &str) -> Option<Range<usize>> {
    let parsed = hcl_edit::parser::parse_expr(&file.text[object.clone()]).ok()?;
    let is_it = |key: &ObjectKey| key.as_ident().is_some_and(|key| key.as_str() == name);
    let span = parsed.as_object()?.iter().find(|(key, _)| is_it(key))?.1.expr().span()?;
    Some(object.start + span.start..object.start + span.end)
}
