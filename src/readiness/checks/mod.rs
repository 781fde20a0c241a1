//! Judges a snapshot against the spec, and words what it finds.

mod admission;
mod permissions;
mod policies;
mod profile;
mod role;
mod trust;

pub use admission::{Admission, NoTrial, can_never_assume};

use super::round::Snapshot;
use super::{Caller, Spec, Spelling};
use crate::policy::{Document, Statement};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// The input that it is about, by its Terraform name.
    pub attribute: &'static str,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Satisfied(String),
    /// Absent, so it may still come.
    Pending(Problem),
    /// Present and wrong.
    Contradicted(Problem),
    /// AWS itself cannot decide it from what is known here.
    Unverifiable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub headline: String,
    pub expected: String,
    pub seen: String,
    pub advice: String,
}

/// All that follows from one snapshot.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    /// `None` until IAM shows the very role.
    pub admission: Option<Admission>,
}

pub fn judge(spec: &Spec, caller: &Caller, snapshot: Option<&Snapshot>) -> Judgement {
    let mut judgement = Judgement { checks: Vec::new(), warnings: Vec::new(), admission: None };
    let role = role::check(spec, caller, snapshot);
    let is_the_role = matches!(role.verdict, Verdict::Satisfied(_));
    judgement.checks.push(role);
    // What IAM shows of another role, or of an earlier one, says nothing about this one.
    let Some(snapshot) = snapshot.filter(|_| is_the_role) else {
        return judgement;
    };
    judgement.stage(
        |j| trust::check_document(spec, snapshot, j),
        |j| {
            trust::check_principals(spec, snapshot, j);
            admission::check(spec, caller, snapshot, j);
        },
    );
    judgement
        .stage(|j| policies::check(spec, snapshot, j), |j| permissions::check(spec, snapshot, j));
    profile::check(spec, snapshot, &mut judgement);
    judgement
}

impl Judgement {
    pub fn is_met(&self) -> bool {
        self.first_unmet().is_none()
    }

    pub fn first_unmet(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.verdict.problem().is_some())
    }

    pub fn is_contradicted(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.verdict, Verdict::Contradicted(_)))
    }

    fn add(&mut self, attribute: &'static str, verdict: Verdict) {
        self.checks.push(Check { attribute, verdict });
    }

    /// While a named policy has yet to come, what follows from the old one contradicts nothing.
    fn stage(&mut self, documents: impl FnOnce(&mut Self), consequences: impl FnOnce(&mut Self)) {
        let start = self.checks.len();
        documents(self);
        let middle = self.checks.len();
        consequences(self);
        if self.checks[start..middle]
            .iter()
            .any(|check| matches!(check.verdict, Verdict::Pending(_)))
        {
            for check in &mut self.checks[middle..] {
                if let Verdict::Contradicted(problem) = &check.verdict {
                    check.verdict = Verdict::Pending(problem.clone());
                }
            }
        }
    }
}

impl Verdict {
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Pending(problem) | Self::Contradicted(problem) => Some(problem),
            Self::Satisfied(_) | Self::Unverifiable(_) => None,
        }
    }
}

/// Statements, one to a line, unless a named document is secret: its older versions and the
/// rest of the role's policies are then likely to hold the same secret.
fn show<'a>(spec: &Spec, statements: impl IntoIterator<Item = &'a Statement>) -> String {
    const SHOWN: usize = 5;
    let statements: Vec<_> = statements.into_iter().collect();
    if statements.is_empty() {
        return " none".to_owned();
    }
    if spec.secret_documents {
        return format!(" {} not shown, as the document is secret", statements.len());
    }
    let mut lines: String =
        statements.iter().take(SHOWN).map(|statement| format!("\n    {statement}")).collect();
    if statements.len() > SHOWN {
        lines += &format!("\n    and {} more", statements.len() - SHOWN);
    }
    lines
}

/// What to put under "expected" and "seen" when the policy in force, `which`, is not the one wanted.
fn differences(spec: &Spec, which: &str, wanted: &Document, seen: &Document) -> (String, String) {
    let (lacks, has) = (show(spec, wanted.without(seen)), show(spec, seen.without(wanted)));
    let look_alike = if lacks == has && !spec.secret_documents {
        "\n    They differ only in what is not shown, or in the policy's `Version`."
    } else {
        ""
    };
    (
        format!("statements that {which} lacks:{lacks}"),
        format!("statements that it has instead:{has}{look_alike}"),
    )
}

/// Advice for something that never came: make the engine write it before the gate starts.
fn order_first(spelling: Spelling, attribute: &str, terraform: &str, pulumi: &str) -> String {
    const STARVING: &str = "Each gate holds one of the engine's parallel slots, so gates with no such dependency can starve the very write that they wait for.";
    let attribute = spelling.of(attribute);
    let by_reference = |reference: &str| {
        format!(
            "If this stack writes it, set {attribute} from {reference}, so that the engine writes it first. {STARVING}"
        )
    };
    spelling.pick(
        by_reference(terraform),
        by_reference(pulumi),
        format!("Check {attribute}, and that the step which writes it has run and succeeded."),
    )
}
