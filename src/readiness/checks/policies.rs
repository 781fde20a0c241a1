//! Are the named policies on the role? Sets mean "contains": an engine may remove an old
//! attachment only after the gate has run.

use std::collections::BTreeSet;

use super::verdict::{Difference, Excerpt, Found, Verdict};
use crate::policy::{Document, name_prefix};
use crate::readiness::snapshot::{NEW_ROLE, Snapshot};
use crate::readiness::{Evidence, Holder, Input, Spec};

/// `is_bare` says that the role has no policy at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Attached(String),
    NotAttached {
        arn: String,
        attached: BTreeSet<String>,
        is_bare: bool,
    },
    /// An AWS managed policy that does not exist. `meant` has the same name under another path.
    Nonexistent {
        arn: String,
        meant: Option<String>,
    },
    InlineExists(String),
    InlineMissing {
        name: String,
        inline: BTreeSet<String>,
        is_bare: bool,
    },
    InForce {
        place: Holder,
        policy: String,
    },
    Differs {
        place: Holder,
        closest: String,
        difference: Difference,
    },
    NothingLikeIt {
        place: Holder,
        wanted: Excerpt,
        is_bare: bool,
    },
    /// Only its attachment was named, so what it says is not checked.
    ContentUnnamed(String),
    /// Policies of the role that nothing names, so they were not waited for.
    Unnamed(Vec<String>),
    Enough,
    TooFew {
        names: Vec<String>,
    },
    /// The caller may not list the role's policies.
    Unlisted,
    NoPolicyAtAll,
}

pub fn check(spec: &Spec, snapshot: &Snapshot) -> Vec<Found<Finding>> {
    let none = BTreeSet::new();
    let [attached, inline] =
        [&snapshot.attached, &snapshot.inline].map(|names| names.as_ref().unwrap_or(&none));
    let (is_bare, mut found) = (is_bare(snapshot), Vec::new());
    for arn in spec.policy_arns.iter().cloned() {
        let (verdict, finding) = match attached.contains(&arn) {
            true => (Verdict::Satisfied, Finding::Attached(arn)),
            false if snapshot.nonexistent.contains_key(&arn) => {
                let meant = snapshot.nonexistent[&arn].clone();
                (Verdict::Contradicted, Finding::Nonexistent { arn, meant })
            }
            false => (
                Verdict::Pending,
                Finding::NotAttached { arn, attached: attached.clone(), is_bare },
            ),
        };
        found.push((Input::PolicyArns, verdict, finding));
    }
    for name in spec.inline_policy_names.iter().cloned() {
        // IAM keeps names unique without regard to case.
        let (verdict, finding) = match inline.iter().any(|seen| seen.eq_ignore_ascii_case(&name)) {
            true => (Verdict::Satisfied, Finding::InlineExists(name)),
            false => {
                (Verdict::Pending, Finding::InlineMissing { name, inline: inline.clone(), is_bare })
            }
        };
        found.push((Input::InlinePolicyNames, verdict, finding));
    }
    // A policy that is missing has been reported, and has no document to compare.
    let exists = |place: &Holder| {
        place.policy().is_none() || inline.iter().chain(attached).any(|name| place.admits(name))
    };
    let documents = spec.documents().into_iter().filter(|(place, _)| exists(place));
    found.extend(documents.map(|(place, wanted)| document(spec, snapshot, place, wanted)));
    let unnamed = spec.policies_without_document.iter();
    let unnamed = unnamed.filter(|arn| !has_named_document(spec, snapshot, arn));
    let unnamed = unnamed.cloned().map(Finding::ContentUnnamed);
    found.extend(unnamed.map(|finding| (Input::PolicyArns, Verdict::Unverifiable, finding)));
    if spec.min_policies > 0 {
        let names: Vec<String> = inline.iter().chain(attached).cloned().collect();
        found.push(match names.len() >= spec.min_policies {
            true => (Input::MinPolicies, Verdict::Satisfied, Finding::Enough),
            false => (Input::MinPolicies, Verdict::Pending, Finding::TooFew { names }),
        });
    }
    if snapshot.attached.is_none() || snapshot.inline.is_none() {
        found.push((Input::RoleArn, Verdict::Unverifiable, Finding::Unlisted));
    }
    if is_met(&found) {
        let others = Some(unnamed_policies(spec, snapshot)).filter(|others| !others.is_empty());
        found.extend(
            others.map(|it| (Input::Policies, Verdict::Unverifiable, Finding::Unnamed(it))),
        );
    }
    found
}

pub fn warning(spec: &Spec, snapshot: &Snapshot) -> Option<Finding> {
    if is_bare(snapshot) {
        let is_expected = spec.provenance.expects_none || is_witness(spec);
        return (!is_expected).then_some(Finding::NoPolicyAtAll);
    }
    let is_new = snapshot.created.is_some_and(|at| snapshot.taken.0.duration_since(at) <= NEW_ROLE);
    let mut forgotten = unnamed_policies(spec, snapshot);
    // A gate that names none makes no claim to name all, and one that counts them has waited.
    let total = all_policies(snapshot).count();
    let is_partial = forgotten.len() < total && spec.min_policies < total;
    forgotten.retain(|policy| !may_be_leaving(spec, policy));
    let is_forgotten = is_new && is_partial && !forgotten.is_empty();
    (is_forgotten && is_met(&check(spec, snapshot))).then_some(Finding::Unnamed(forgotten))
}

/// A gate that is replaced has forgotten what it named. So a policy with the `name_prefix` of a named
/// one is taken for its predecessor, unless that is the prefix of every policy that was given none.
fn may_be_leaving(spec: &Spec, policy: &str) -> bool {
    let mut named = spec.policy_arns.iter().chain(&spec.inline_policy_names);
    let prefix = name_prefix(policy).filter(|prefix| !prefix.ends_with("terraform-"));
    spec.provenance.formerly_named.contains(policy)
        || prefix.is_some() && named.any(|named| name_prefix(named) == prefix)
}

/// Until then, a policy that seems unnamed may be one whose named document is on its way.
fn is_met(found: &[Found<Finding>]) -> bool {
    found.iter().all(|(_, verdict, _)| !verdict.is_unmet())
}

fn all_policies(snapshot: &Snapshot) -> impl Iterator<Item = &String> {
    snapshot.inline.iter().chain(&snapshot.attached).flatten()
}

fn unnamed_policies(spec: &Spec, snapshot: &Snapshot) -> Vec<String> {
    let is_named = |name: &String| {
        spec.policy_arns.contains(name)
            || spec.inline_policy_names.iter().any(|named| named.eq_ignore_ascii_case(name))
            || has_named_document(spec, snapshot, name)
    };
    let noted = all_policies(snapshot).filter(|_| spec.provenance.notes_unnamed);
    noted.filter(|name| !is_named(name)).cloned().collect()
}

/// A document that is named by itself has no ARN, so only IAM shows whose it is.
fn has_named_document(spec: &Spec, snapshot: &Snapshot, name: &str) -> bool {
    let read = snapshot.policies.iter().find(|policy| policy.name == name);
    read.is_some_and(|policy| {
        let mut named = spec.documents().into_iter();
        named.any(|(place, document)| place.admits(name) && *document == policy.document)
    })
}

/// A witness exists only to be assumed, and has no use for a policy. Its gate names its trust
/// policy, and its external id is a SHA-256 digest.
fn is_witness(spec: &Spec) -> bool {
    let is_digest = |id: &str| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    spec.external_id.as_ref().is_some_and(|id| is_digest(id.expose()))
        && spec.trust_policy.is_some()
        && spec.min_evidence == Evidence::Assumed
}

fn is_bare(snapshot: &Snapshot) -> bool {
    [&snapshot.attached, &snapshot.inline]
        .iter()
        .all(|names| names.as_ref().is_some_and(BTreeSet::is_empty))
}

fn document(spec: &Spec, snapshot: &Snapshot, place: Holder, wanted: &Document) -> Found<Finding> {
    let candidates = || snapshot.policies.iter().filter(|policy| place.admits(&policy.name));
    if let Some(policy) = candidates().find(|policy| policy.document == *wanted) {
        let finding = Finding::InForce { place, policy: policy.name.clone() };
        return (Input::PolicyDocuments, Verdict::Satisfied, finding);
    }
    let others = candidates().filter(|policy| {
        place.policy().is_some() || !spec.policy_documents.contains(&policy.document)
    });
    let closest = others.min_by_key(|policy| {
        (wanted.without(&policy.document).count(), policy.document.without(wanted).count())
    });
    let finding = match closest {
        Some(policy) => Finding::Differs {
            place,
            closest: policy.name.clone(),
            difference: Difference::between(wanted, &policy.document),
        },
        None => Finding::NothingLikeIt {
            place,
            wanted: Excerpt::of(wanted.statements()),
            is_bare: is_bare(snapshot),
        },
    };
    (Input::PolicyDocuments, Verdict::Pending, finding)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::fixture::{self, *};
    use super::*;
    use crate::readiness::snapshot::Policy;

    fn names(names: &[&str]) -> BTreeSet<String> {
        names.iter().map(|name| name.to_string()).collect()
    }

    #[test]
    fn a_set_is_satisfied_by_any_set_that_contains_it() {
        let spec =
            Spec { policy_arns: names(&["a"]), inline_policy_names: names(&["b"]), ..spec() };
        let (yes, not_yet) = (Verdict::Satisfied, Verdict::Pending);
        let cases: [(&[&str], &[&str], _); 3] = [
            (&["a", "old"], &["B", "old"], [yes, yes]),
            (&["A"], &["b"], [not_yet, yes]),
            (&["a"], &[], [yes, not_yet]),
        ];
        for (attached, inline, expected) in cases {
            let (attached, inline) = (Some(names(attached)), Some(names(inline)));
            let found = check(&spec, &Snapshot { attached, inline, ..role() });
            assert_eq!(found.iter().map(|found| found.1).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn only_a_prefix_that_was_chosen_marks_a_named_policys_predecessor() {
        let made_up =
            |prefix: &str, count: u8| format!("{prefix}202612310905141316000000{count:02}");
        let listed = [made_up("app-", 2), made_up("terraform-", 2), "plain".to_owned()];
        let spec = Spec { inline_policy_names: listed.into(), ..spec() };
        let others =
            [made_up("app-", 1), made_up("logs-", 1), made_up("terraform-", 1), "b".into()];
        assert_eq!(others.map(|it| may_be_leaving(&spec, &it)), [true, false, false, false]);
    }

    #[test]
    fn inline_and_attached_policies_count_together() {
        let snapshot =
            Snapshot { attached: Some(names(&["a"])), inline: Some(names(&["b"])), ..role() };
        let verdicts = |min_policies| -> Vec<Verdict> {
            check(&Spec { min_policies, ..spec() }, &snapshot).iter().map(|found| found.1).collect()
        };
        assert_eq!(
            [0, 2, 3].map(verdicts),
            [vec![], vec![Verdict::Satisfied], vec![Verdict::Pending]]
        );
    }

    #[test]
    fn a_missing_document_is_compared_with_the_closest_that_is_not_named() {
        let allowing = |actions: &[&str]| {
            let statement = |action| json!({"Effect": "Allow", "Action": action, "Resource": "*"});
            fixture::document(actions.iter().map(statement).collect())
        };
        let in_force = [("named", &["a:A", "b:B"][..]), ("far", &["d:D"]), ("near", &["a:A"])];
        let policies = in_force
            .map(|(name, actions)| Policy { name: name.to_owned(), document: allowing(actions) });
        let policy_documents = vec![allowing(&["a:A", "b:B", "c:C"]), allowing(&["a:A", "b:B"])];
        let snapshot = Snapshot { policies: policies.into(), ..role() };
        let found = check(&Spec { policy_documents, ..spec() }, &snapshot);
        assert!(matches!(&found[0].2, Finding::Differs { closest, .. } if closest == "near"));
        let (place, policy) = (Holder::Numbered(2), "named".to_owned());
        assert_eq!(found[1].2, Finding::InForce { place, policy });
    }
}
