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
/// edited line, given by its offset in `old` and in `new`, if they stood so before.
pub fn realign_comments(old: &str, new: &str, edited: &[(usize, usize)]) -> String {
    let [old_lines, mut lines] =
        [old, new].map(|it| Vec::from_iter(it.split('\n').map(str::to_owned)));
    let number = |text: &str, offset: usize| text[..offset].matches('\n').count();
    for (before, after) in edited {
        let run = &old_lines[commented_run(&old_lines, number(old, *before))];
        if run.len() > 1 && aligned(run) == run {
            let run = commented_run(&lines, number(new, *after));
            let padded = aligned(&lines[run.clone()]);
            lines.splice(run, padded);
        }
    }
    lines.join("\n")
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
