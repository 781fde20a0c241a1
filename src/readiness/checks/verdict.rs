//! What every check answers in.

use crate::policy::{Document, Statement};
use crate::readiness::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Satisfied,
    /// Absent, so it may still come.
    Pending,
    /// Present and wrong.
    Contradicted,
    /// AWS itself cannot decide it from what is known here.
    Unverifiable,
}

/// One result of a check: the input that it is about, the verdict, and what was found.
pub type Found<F> = (Input, Verdict, F);

/// The first few of some statements, and how many there are in all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub first: Vec<Statement>,
    pub count: usize,
}

/// How a policy in force differs from the one that was named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub lacks: Excerpt,
    pub has_instead: Excerpt,
}

impl Verdict {
    /// Whether it keeps the gate shut.
    pub fn is_unmet(self) -> bool {
        matches!(self, Self::Pending | Self::Contradicted)
    }
}

impl Excerpt {
    pub fn of<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Self {
        const SHOWN: usize = 5;
        let mut statements = statements.into_iter();
        let first: Vec<Statement> = statements.by_ref().take(SHOWN).cloned().collect();
        Self { count: first.len() + statements.count(), first }
    }
}

impl Difference {
    pub fn between(wanted: &Document, seen: &Document) -> Self {
        Self {
            lacks: Excerpt::of(wanted.without(seen)),
            has_instead: Excerpt::of(seen.without(wanted)),
        }
    }
}
