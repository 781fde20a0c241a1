//! `# iamready-ignore: RULE, RULE # why`, above or inside a block.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;
use hcl_edit::visit::{Visit, visit_expr};

use super::{Block, Flaw};
use crate::scan::rule::{Rule, RuleSet};

const DIRECTIVE: &str = "iamready-ignore:";

/// Marks the blocks that comments silence, and gives the comments' mistakes.
pub fn apply(text: &str, body: &Body, blocks: &mut [Block]) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    if !text.contains(DIRECTIVE) {
        return flaws;
    }
    let mut strings = Strings(Vec::new());
    strings.visit_body(body);
    for (offset, _) in text.match_indices(DIRECTIVE) {
        let before = text[..offset].trim_end_matches([' ', '\t']);
        let is_comment = ["#", "//", "/*"].iter().any(|mark| before.ends_with(mark));
        let string = strings.0.get(strings.0.partition_point(|span| span.end <= offset));
        if !is_comment || string.is_some_and(|span| span.contains(&offset)) {
            continue;
        }
        // A comment after a block's last brace is still on that block's line.
        let line_start = before.rfind('\n').unwrap_or(0);
        let index = blocks.partition_point(|block| block.span.range().end <= line_start);
        if let Some(block) = blocks.get_mut(index) {
            flaws.extend(read(&text[offset..], offset, &mut block.ignored));
        }
    }
    flaws
}

/// Adds the rules that a comment names, if it is a directive.
pub fn read(comment: &str, offset: usize, ignored: &mut RuleSet) -> Vec<Flaw> {
    let Some(rest) = comment.trim_start().strip_prefix(DIRECTIVE) else { return Vec::new() };
    let names = rest.split(['#', '/', '*', '\n']).next().unwrap_or_default();
    let mut flaws = Vec::new();
    for name in names.split(',').map(str::trim) {
        match Rule::parse(name) {
            Ok(rule) => ignored.insert(rule),
            Err(message) => flaws.push(Flaw { offset, message }),
        }
    }
    flaws
}

/// The spans of the outermost strings, in order.
struct Strings(Vec<Range<usize>>);

impl Visit for Strings {
    fn visit_expr(&mut self, node: &Expression) {
        match node.is_str() || node.is_template() {
            true => self.0.extend(node.span()),
            false => visit_expr(self, node),
        }
    }
}
