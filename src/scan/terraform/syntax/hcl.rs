//! Parses a `.tf` file with hcl-edit, working round the valid files that it refuses.

use hcl_edit::parser::{Error, parse_body, parse_expr};
use hcl_edit::structure::{self, Body};

use super::lower::Lowering;
use super::{Block, Expr, Flaw, Parsed, Span, comments};
use crate::policy::escape;

/// Each repeated key costs one more parse of the file. This bounds the bytes parsed in all.
const MAX_REPARSED_BYTES: usize = 16 << 20;

pub fn parse(text: &str, file: usize) -> Result<Parsed, Flaw> {
    let mut lowering = Lowering { file, ..Lowering::default() };
    let body = parse_leniently(text, &mut lowering)?;
    let mut blocks: Vec<Block> = body.blocks().map(|block| lower(block, &lowering)).collect();
    let warnings = comments::apply(text, &body, &mut blocks);
    Ok(Parsed { blocks, warnings })
}

/// The parser is given a copy of the same length, so every span is also one of `text`.
fn parse_leniently(text: &str, lowering: &mut Lowering) -> Result<Body, Flaw> {
    // It takes `for` for a keyword only before a space or a bare line feed.
    let mut copy = text.replace("for\r\n", "for \n");
    for _ in 0..(MAX_REPARSED_BYTES / text.len().max(1)).clamp(2, 2000) {
        let error = match parse_body(&copy) {
            Ok(body) => return Ok(body),
            Err(error) => error,
        };
        let offset = error.location().offset();
        let is_repeat = error.message().contains("redefined object key");
        let key = is_repeat.then(|| disguise_key(text, &mut copy, offset, lowering.file)).flatten();
        lowering.repeated_keys.insert(offset, key.ok_or_else(|| flaw(&error))?);
    }
    Err(Flaw { offset: 0, message: "its objects repeat too many keys".to_owned() })
}

/// Terraform lets an object repeat a key. This changes one letter or digit of the key at `offset` in
/// `copy`, and gives the key as `text` has it.
fn disguise_key(text: &str, copy: &mut String, offset: usize, file: usize) -> Option<Expr> {
    let line = text.get(offset..)?.lines().next()?;
    let (key, parsed) = line.match_indices(['=', ':']).take(64).find_map(|(end, _)| {
        let key = line[..end].trim_end();
        Some((key, parse_expr(key).ok()?))
    })?;
    // Each try moves on the next of the key's characters, so that many repeats stay distinct.
    for (at, _) in key.rmatch_indices(|c: char| c.is_ascii_alphanumeric()) {
        let at = offset + at;
        let (next, carries) = match copy.as_bytes()[at] {
            b'9' => (b'0', true),
            b'z' => (b'A', false),
            b'Z' => (b'a', true),
            other => (other + 1, false),
        };
        copy.replace_range(at..=at, char::from(next).encode_utf8(&mut [0; 4]));
        if !carries {
            break;
        }
    }
    if !key.contains(|c: char| c.is_ascii_alphanumeric()) {
        // A key such as "*" or "/": any other text of its length will do.
        let inner = key.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.is_empty())?;
        let name: String = format!("{offset:0>64}").chars().rev().take(inner.len()).collect();
        copy.replace_range(offset + 1..offset + 1 + name.len(), &name);
    }
    Some(match parsed.as_variable() {
        Some(name) => Expr::Text(name.as_str().into()),
        None => Lowering::within(Span::new(file, offset..offset + key.len())).expression(&parsed),
    })
}

pub fn flaw(error: &Error) -> Flaw {
    Flaw { offset: error.location().offset(), message: escape(error.message()) }
}

fn lower(block: &structure::Block, lowering: &Lowering) -> Block {
    let span = lowering.span(block);
    let last = block.labels.last().map_or(lowering.span(&block.ident), |it| lowering.span(it));
    Block {
        keyword: block.ident.as_str().to_owned(),
        labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
        body: lowering.body(&block.body),
        span,
        header: Span::new(span.file(), span.range().start..last.range().end),
        ..Block::default()
    }
}
