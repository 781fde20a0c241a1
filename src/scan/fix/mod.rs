//! `--fix`: writes or completes the gates that mend findings in Terraform source.
//!
//! `plan` decides one role's edits, with `gate`, `policies`, `consumer` and `provider` for their parts.
//! `fixer` tries them in memory, `verify` judges the result, and `changes` writes what was kept.

mod changes;
mod consumer;
mod edit;
mod fixer;
mod gate;
mod layout;
mod plan;
mod policies;
mod provider;
mod refusal;
mod settings;
mod shape;
mod site;
mod verify;

pub use changes::{Change, write};
use fixer::Fixer;
pub use refusal::Refusal;
pub use settings::COPIED as COPIED_SETTINGS;

use super::report::{Finding, Report};
use super::rule::Ignore;
use super::terraform::Workspace;

pub struct Fix {
    pub changes: Vec<Change>,
    /// The root modules that the changes reach.
    pub roots: Vec<String>,
    refusals: std::collections::HashMap<(String, String), Refusal>,
}

/// Writes nothing. From here on, `workspace` holds the edited code.
pub fn prepare(workspace: &Workspace, ignores: &[Ignore]) -> Fix {
    let mut fixer = Fixer::new(workspace, ignores);
    let mut pending = std::mem::take(&mut fixer.pending);
    // One role's edit can clear the way for another's, and a second run must find nothing to do.
    loop {
        let count = pending.len();
        pending.retain(|role| !fixer.mend(role));
        if pending.len() == count || pending.is_empty() {
            break;
        }
    }
    let Fixer { changes, roots, refusals, .. } = fixer;
    Fix { changes: changes.into_values().collect(), roots: roots.into_iter().collect(), refusals }
}

impl Fix {
    /// Why a finding that is left was not mended, if it is of a rule that can be.
    pub fn refusal(&self, finding: &Finding) -> Option<Refusal> {
        let refusal = self.refusals.get(&(finding.root.clone(), finding.role.clone()));
        refusal.copied().filter(|_| site::MENDABLE.contains(&finding.rule))
    }
}

/// The findings of `before` that are gone from `after`.
pub fn mended<'a>(before: &'a Report, after: &Report) -> Vec<&'a Finding> {
    let remains = |old: &Finding| after.findings.iter().any(|new| new.identity == old.identity);
    before.findings.iter().filter(|finding| !remains(finding)).collect()
}
