//! The parts of `terraform fmt`'s layout that an edit can disturb: indents, and two kinds of column.

use std::ops::Range;

use crate::scan::source::SourceFile;

/// The white space that opens the line at `offset`.
pub fn indent_of(file: &SourceFile, offset: usize) -> &str {
    let line = &file.text[file.line_at(offset).1];
    &line[..line.len() - line.trim_start().len()]
}

pub fn indented(lines: &str, indent: &str) -> String {
    let line = |line: &str| if line.is_empty() { String::new() } else { format!("{indent}{line}") };
    lines.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Arguments on consecutive lines. Their `=` line up, except that a value of many lines stands alone.
pub fn arguments(pairs: &[(&str, String)], indent: &str) -> String {
    let is_short = |(_, value): &(&str, String)| !value.contains('\n');
    let mut lines = Vec::new();
    for run in pairs.chunk_by(|a, b| is_short(a) && is_short(b)) {
        let width = run.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        lines.extend(run.iter().map(|(name, value)| format!("{indent}{name:width$} = {value}")));
    }
    lines.join("\n")
}

/// Comments at the ends of consecutive lines stand in one column. This restores that around each
/// edit, given by its offset in `old` and its bytes in `new`, if they stood so before.
pub fn realign_comments(old: &str, new: &str, edits: &[(usize, Range<usize>)]) -> String {
    let [old_lines, mut lines] =
        [old, new].map(|it| Vec::from_iter(it.split('\n').map(str::to_owned)));
    let number = |text: &str, offset: usize| text[..offset].matches('\n').count();
    for (before, after) in edits {
        let line = number(old, *before);
        let run = commented_run(&old_lines, line);
        if run.len() < 2 || aligned(&old_lines[run.clone()]) != old_lines[run.clone()] {
            continue;
        }
        // New lines can cut the run in two.
        let first = number(new, after.start);
        let above = first.saturating_sub(usize::from(run.start < line));
        for at in [above, first, number(new, after.end)] {
            let run = commented_run(&lines, at);
            let padded = aligned(&lines[run.clone()]);
            lines.splice(run, padded);
        }
    }
    // What looks like a comment may be text, as in a heredoc.
    let realigned = lines.join("\n");
    let meaning = |text| hcl_edit::parser::parse_body(text).ok();
    let is_same =
        realigned == new || meaning(new).is_some_and(|it| Some(it) == meaning(&realigned));
    if is_same { realigned } else { new.to_owned() }
}

/// Where a file's first block starts, with its own comments but without a heading that stands apart.
pub fn below_heading(text: &str) -> usize {
    let (mut below, mut at, mut is_in_comment) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        at += line.len();
        match line.trim() {
            code if is_in_comment || code.starts_with("/*") => {
                is_in_comment = !code.contains("*/");
                if !is_in_comment && !code.ends_with("*/") {
                    break;
                }
            }
            "" => below = at,
            code if code.starts_with('#') || code.starts_with("//") => {}
            _ => break,
        }
    }
    below
}

fn commented_run(lines: &[String], at: usize) -> Range<usize> {
    let has_comment = |line: &&String| split_comment(line).is_some();
    match lines[at..].iter().take_while(has_comment).count() {
        0 => at..at,
        below => at - lines[..at].iter().rev().take_while(has_comment).count()..at + below,
    }
}

fn aligned(lines: &[String]) -> Vec<String> {
    let parts = || lines.iter().filter_map(|line| split_comment(line));
    let width = parts().map(|(code, _)| code.chars().count()).max().unwrap_or(0);
    parts().map(|(code, comment)| format!("{code:width$} {comment}")).collect()
}

/// The code and the comment of a line that has both.
fn split_comment(line: &str) -> Option<(&str, &str)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, c) in line.char_indices() {
        if !is_quoted && (c == '#' || line[at..].starts_with("//")) {
            return Some((line[..at].trim_end(), &line[at..])).filter(|(code, _)| !code.is_empty());
        }
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}
