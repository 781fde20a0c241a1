//! Which of a role's policies a plan may write again.
//!
//! IAM keeps no count of who put a policy on a role. So when one resource writes it and another then
//! removes it, it is gone. Nothing here knows which of the two comes last.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{Entry, Origin, Policy};
use super::{Inputs, MAX_ENTRIES, Object, Value};
use crate::policy::name_prefix;
use crate::readiness::Input;
use crate::wording::Rewrite;

/// What a plan does to the entries of `policies`.
pub struct Writes<'a> {
    entries: Vec<Entry<'a>>,
    /// A whole entry is unknown, or the list itself, and is taken to write any policy.
    is_open: bool,
    /// An unknown name may be one that the program computes, and not one that is made up.
    computes_names: bool,
}

impl<'a> Writes<'a> {
    /// As far as the entries show.
    pub fn shown(inputs: &'a Object) -> Self {
        Self { entries: Entry::all(inputs).collect(), is_open: false, computes_names: false }
    }

    /// With all that the unknowns may turn out to be.
    pub fn possible(inputs: &'a Object, computes_names: bool) -> Self {
        let listed = Value::field(inputs, Input::Policies.name()).items();
        Self { is_open: listed.contains(&Value::Unknown), computes_names, ..Self::shown(inputs) }
    }

    /// Those of `policies`, each an ARN or an inline policy's name, that lose the resource which
    /// wrote them and may get a new one.
    pub fn among(&self, policies: BTreeSet<String>) -> BTreeMap<String, Rewrite> {
        let rewritten = |policy: String| self.rewrite(&policy).map(|how| (policy, how));
        policies.into_iter().filter_map(rewritten).collect()
    }

    /// Whether [`Self::among`] could find any policy at all.
    pub fn may_rewrite(&self) -> bool {
        let is_made_up = |entry: &Entry<'_>| matches!(entry.policy, Policy::Inline { name } if name.has_unknown() && !self.computes_names);
        self.is_open || self.writers(Origin::New).any(|entry| !is_made_up(entry))
    }

    /// The policies that new resources write, as far as they are known.
    pub fn known(&self) -> BTreeSet<String> {
        self.writers(Origin::New).filter_map(|entry| entry.writes()?.text()).collect()
    }

    /// Whether a new resource writes a policy that is unknown, and is not itself new.
    pub fn has_unknown(&self) -> bool {
        self.is_open || self.unknown_arns() > self.new_managed().count() || self.has_computed_name()
    }

    fn rewrite(&self, policy: &str) -> Option<Rewrite> {
        let is_inline = !policy.starts_with("arn:");
        // IAM ignores letter case in a policy's name.
        let is_written = |origin| {
            let mut written = self.writers(origin).filter_map(|entry| entry.writes()?.text());
            written.any(|written| written.eq_ignore_ascii_case(policy))
        };
        if is_written(Origin::Kept) {
            return None;
        }
        if is_written(Origin::New) {
            return Some(match (is_inline, self.computes_names) {
                (false, _) => Rewrite::Attachment,
                (true, false) => Rewrite::Inline,
                (true, true) => Rewrite::InlineAmongComputed,
            });
        }
        if is_inline {
            let may_return =
                self.is_open || self.has_computed_name() && name_prefix(policy).is_none();
            return may_return.then_some(Rewrite::Unknown);
        }
        // Each managed policy that is made under another name accounts for one unknown ARN.
        let (same, other): (Vec<_>, Vec<_>) =
            self.new_managed().partition(|name| name.as_deref() == policy.rsplit('/').next());
        let may_return = self.is_open || self.unknown_arns() > other.len();
        may_return.then_some(if same.is_empty() { Rewrite::Unknown } else { Rewrite::Managed })
    }

    fn writers(&self, origin: Origin) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(move |entry| entry.origin == origin && entry.writes().is_some())
    }

    fn unknown_arns(&self) -> usize {
        let new = self.writers(Origin::New).map(|entry| entry.policy);
        new.filter(|policy| matches!(policy, Policy::Attachment { arn } if arn.has_unknown()))
            .count()
    }

    fn has_computed_name(&self) -> bool {
        let mut new = self.writers(Origin::New).map(|entry| entry.policy);
        self.computes_names
            && new.any(|policy| matches!(policy, Policy::Inline { name } if name.has_unknown()))
    }

    /// The name, if it is known, of each managed policy that the plan creates.
    fn new_managed(&self) -> impl Iterator<Item = Option<String>> {
        self.entries.iter().filter_map(|entry| match entry.policy {
            Policy::Managed { arn, name } if arn.has_unknown() => Some(name.text()),
            _ => None,
        })
    }
}

/// The policies that the resources in a gate's state put on the role.
pub fn written(prior: &Object) -> BTreeSet<String> {
    Entry::all(prior).filter_map(|entry| entry.writes()?.text()).collect()
}

/// The policies whose resource the plan removes, and which the entries show may be put back.
pub fn made_again(prior: &Object, inputs: &Object) -> BTreeSet<String> {
    Writes::shown(inputs).among(written(prior)).into_keys().collect()
}

/// Those of `earlier` that the inputs do not write, and the policies that this change may replace by
/// others.
pub fn displaced(
    earlier: &BTreeSet<String>,
    prior: Option<&Inputs>,
    inputs: &Inputs,
) -> BTreeSet<String> {
    let before = prior.map(|prior| written(&prior.values)).unwrap_or_default();
    let now = written(&inputs.values);
    let replaced = before.iter().filter(|_| !now.is_subset(&before));
    // A name that was made up never comes back.
    let may_return = |policy: &&String| !now.contains(*policy) && name_prefix(policy).is_none();
    replaced.chain(earlier).filter(may_return).take(MAX_ENTRIES).cloned().collect()
}
