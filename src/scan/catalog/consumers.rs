//! The table of consumers, read from `consumers.csv`, whose first lines explain its columns.

use std::collections::HashMap;
use std::sync::LazyLock;

const TABLE: &str = include_str!("consumers.csv");

/// What a resource needs of its role when it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Stores,
    Unknown,
    Role,
    Permissions,
    Work,
}

#[derive(Debug)]
pub struct Consumer {
    pub kind: &'static str,
    pub token: &'static str,
    pub need: Need,
    /// If there are any, it needs only the role unless one of these inputs is set.
    pub only_with: Vec<&'static str>,
    /// The inputs whose role the provider retries for.
    pub retried: Vec<&'static str>,
    pub inputs: Vec<&'static str>,
    pub through: Vec<&'static str>,
}

static ROWS: LazyLock<Vec<Consumer>> = LazyLock::new(|| rows().filter_map(parse).collect());

/// By Terraform's type and by Pulumi's token.
static INDEX: LazyLock<HashMap<&str, &Consumer>> =
    LazyLock::new(|| ROWS.iter().flat_map(|row| [(row.kind, row), (row.token, row)]).collect());

impl Consumer {
    pub fn all() -> &'static [Self] {
        &ROWS
    }

    pub fn find(type_or_token: &str) -> Option<&'static Self> {
        INDEX.get(type_or_token).copied()
    }
}

fn rows() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.starts_with('#'))
}

fn parse(row: &'static str) -> Option<Consumer> {
    let cells: Vec<Vec<&str>> =
        row.split(',').map(|cell| cell.split_whitespace().collect()).collect();
    let [kind, needs, retries, _basis, inputs, through, token] = <[_; 7]>::try_from(cells).ok()?;
    let (need, only_with) = match needs.split_first()? {
        (&"stores", []) => (Need::Stores, Vec::new()),
        (&"unknown", []) => (Need::Unknown, Vec::new()),
        (&"role", []) => (Need::Role, Vec::new()),
        (&"permissions", []) => (Need::Permissions, Vec::new()),
        (&"permissions-if", inputs @ [_, ..]) => (Need::Permissions, inputs.to_vec()),
        (&"work", []) => (Need::Work, Vec::new()),
        _ => return None,
    };
    let retried = match retries.split_first()? {
        (&"yes", []) => inputs.clone(),
        (&"no", []) => Vec::new(),
        (&"only", inputs) => inputs.to_vec(),
        _ => return None,
    };
    let (kind, token) = (kind.first()?, token.first()?);
    Some(Consumer { kind, token, need, only_with, retried, inputs, through })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_well_formed_and_stands_once() {
        for row in rows() {
            let consumer = parse(row).unwrap_or_else(|| panic!("{row}"));
            assert!(consumer.retried.iter().all(|input| consumer.inputs.contains(input)), "{row}");
            assert!(consumer.through.iter().all(|kind| Consumer::find(kind).is_some()), "{row}");
        }
        assert_eq!(INDEX.len(), 2 * rows().count());
        assert!(ROWS.is_sorted_by_key(|row| row.kind));
    }
}
