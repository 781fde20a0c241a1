//! Asks IAM's policy simulator about a spec's permissions, in as few calls as it allows.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;

use super::reads::Reads;
use crate::policy::{Applies, Context, Key, Request, evaluate_access};
use crate::readiness::snapshot::{Read, Snapshot};
use crate::readiness::{CallError, Decision, FailedCall, Ruling, Simulation, Spec};

const SIMULATE: &str = "iam:SimulatePrincipalPolicy";
/// An action that only a wildcard grants or denies.
const NO_SUCH_ACTION: &str = "iamready:ListConditionKeys";

/// Actions that share their resources and their context, and so can share a call.
struct Batch<'a> {
    actions: Vec<&'a str>,
    resources: &'a [String],
    context: Context,
}

/// One ruling for each of the spec's action and resource pairs, in order.
pub async fn rulings(
    reads: &Reads<'_>,
    spec: &Spec,
    snapshot: &Snapshot,
) -> Result<Vec<Ruling>, FailedCall> {
    let (mut batches, mut places) = (Vec::<Batch>::new(), Vec::new());
    for permission in &spec.permissions {
        let (resources, context) =
            (&permission.resources[..], snapshot.context_of(spec, permission));
        let shared = batches.iter().position(|b| b.resources == resources && b.context == context);
        let place = shared.unwrap_or_else(|| {
            batches.push(Batch { actions: Vec::new(), resources, context });
            batches.len() - 1
        });
        let actions = &mut batches[place].actions;
        if !actions.iter().any(|action| action.eq_ignore_ascii_case(&permission.action)) {
            actions.push(&permission.action);
        }
        places.push(place);
    }
    let answers: Vec<_> = batches.iter().map(|batch| batch.ask(reads, &snapshot.arn)).collect();
    let answers = try_join_all(answers).await?;
    let rulings = spec.permissions.iter().zip(places).map(|(permission, place)| {
        of_action(&answers[place], &permission.action, &permission.resources)
    });
    let rulings: Option<Vec<_>> = rulings.collect();
    let left_out = || reads.malformed(SIMULATE, "it leaves out a resource that was asked about");
    Ok(rulings.ok_or_else(left_out)?.concat())
}

/// Where the documents grant what the simulator denies, either the action takes no such resource or
/// the simulator has not seen the grant yet. An action that it allows on `*` is of the first kind.
pub async fn allowed_on_any(
    reads: &Reads<'_>,
    spec: &Spec,
    snapshot: &Snapshot,
) -> Result<BTreeSet<String>, FailedCall> {
    let mut in_doubt = BTreeMap::new();
    for ((permission, resource), ruling) in spec.pairs().zip(&snapshot.rulings) {
        if resource == "*" || ruling.overall != Decision::ImplicitDeny {
            continue;
        }
        let (action, context) = (&*permission.action, snapshot.context_of(spec, permission));
        let documents = snapshot.policies.iter().map(|policy| &policy.document);
        let boundary = snapshot.boundary_document.as_ref().and_then(Read::seen);
        let access =
            evaluate_access(documents, boundary, Request { action, resource, context: &context });
        let is_inside =
            !ruling.outside_boundary || matches!(access.permitted, Some(Applies::Yes(_)));
        if ruling.decision == Decision::ImplicitDeny
            && is_inside
            && matches!(access.granted, Applies::Yes(_))
        {
            in_doubt.insert(action, context);
        }
    }
    let mut allowed = BTreeSet::new();
    for (action, context) in in_doubt {
        let batch = Batch { actions: vec![action], resources: &["*".to_owned()], context };
        let rulings = batch.ask(reads, &snapshot.arn).await?;
        if rulings.first().is_some_and(|ruling| ruling.decision == Decision::Allowed) {
            allowed.insert(action.to_owned());
        }
    }
    Ok(allowed)
}

/// The unknown keys that the role's policies and its boundary test, without reading them. The
/// simulator lists them all beside an implicit denial, and none beside any other decision.
pub async fn tested_keys(
    reads: &Reads<'_>,
    snapshot: &Snapshot,
) -> Result<Option<BTreeSet<Key>>, FailedCall> {
    let context = snapshot.context().with("aws:RequestedRegion", [&snapshot.caller_context.region]);
    let batch = Batch { actions: vec![NO_SUCH_ACTION], resources: &["*".to_owned()], context };
    match batch.ask(reads, &snapshot.arn).await {
        Ok(rulings) => Ok(rulings.first().and_then(Ruling::listed_keys).cloned()),
        Err(failed) if invalid_input(&failed).is_some() => Ok(None),
        Err(failed) => Err(failed),
    }
}

impl Batch<'_> {
    /// IAM refuses some mixtures of actions, and those are then asked about apart.
    async fn ask(&self, reads: &Reads<'_>, role_arn: &str) -> Result<Vec<Ruling>, FailedCall> {
        let (mut groups, mut rulings) = (vec![self.actions.clone()], Vec::new());
        // Every split gives smaller groups, so this ends.
        while let Some(actions) = groups.pop() {
            let (resources, context) = (self.resources, &self.context);
            let simulation = Simulation { role_arn, actions: &actions, resources, context };
            match reads.pages(SIMULATE, |marker| reads.cloud().simulate(&simulation, marker)).await
            {
                Ok(answered) => rulings.extend(answered),
                Err(failed) => match invalid_input(&failed) {
                    Some(message) if actions.len() > 1 => groups.extend(split(&actions, message)),
                    _ => return Err(failed),
                },
            }
        }
        Ok(rulings)
    }
}

fn invalid_input(failed: &FailedCall) -> Option<&str> {
    match &failed.error {
        CallError::Refused { code, message, .. } if code == "InvalidInput" => Some(message),
        _ => None,
    }
}

/// IAM's refusal lists two groups, as `[a,b] and [c]`. If it does not, each action goes alone.
fn split<'a>(actions: &[&'a str], refusal: &str) -> Vec<Vec<&'a str>> {
    let listed = refusal.split(['[', ']']).nth(1).unwrap_or_default().split(',');
    let is_listed =
        |action: &&str| listed.clone().any(|one| one.trim().eq_ignore_ascii_case(action));
    match actions.iter().copied().partition::<Vec<_>, _>(is_listed) {
        (first, second) if !first.is_empty() && !second.is_empty() => vec![first, second],
        _ => actions.iter().map(|action| vec![*action]).collect(),
    }
}

/// The ruling on each of `resources`, or `None` if one is missing.
fn of_action(answered: &[Ruling], action: &str, resources: &[String]) -> Option<Vec<Ruling>> {
    let own: Vec<_> =
        answered.iter().filter(|one| one.action.eq_ignore_ascii_case(action)).collect();
    // The action's own decision is the strictest over its resources. If it is a denial that no
    // resource accounts for, none of them can be called allowed.
    let is_accounted_for = own.iter().any(|ruling| ruling.decision != Decision::Allowed);
    let ruling_on = |resource: &String| {
        let ruling = match own[..] {
            [only] if resources.len() == 1 => only,
            _ => *own.iter().find(|ruling| ruling.resource.as_ref() == Some(resource))?,
        };
        let decision = if is_accounted_for { ruling.decision } else { ruling.overall };
        Some(Ruling { decision, ..ruling.clone() })
    };
    resources.iter().map(ruling_on).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_of_the_action_that_no_resource_accounts_for_falls_on_them_all() {
        use Decision::{Allowed, ImplicitDeny};
        let resources = ["a", "b"].map(String::from);
        let decisions = |second, overall| {
            let answered = [("a", Allowed), ("b", second)].map(|(resource, decision)| Ruling {
                action: "S3:getobject".to_owned(),
                resource: Some(resource.to_owned()),
                decision,
                overall,
                policies: BTreeSet::new(),
                missing_context: BTreeSet::new(),
                outside_boundary: false,
                denied_by_organization: false,
            });
            assert_eq!(of_action(&answered, "s3:PutObject", &resources), None);
            let rulings = of_action(&answered, "s3:GetObject", &resources).unwrap();
            [rulings[0].decision, rulings[1].decision]
        };
        assert_eq!(decisions(Allowed, Allowed), [Allowed, Allowed]);
        assert_eq!(decisions(ImplicitDeny, ImplicitDeny), [Allowed, ImplicitDeny]);
        assert_eq!(decisions(Allowed, ImplicitDeny), [ImplicitDeny, ImplicitDeny]);
    }

    #[test]
    fn a_refused_mixture_is_split_as_iam_says_or_else_into_single_actions() {
        let actions = ["a:A", "b:B", "c:C"];
        let singles = [&["a:A"][..], &["b:B"], &["c:C"]];
        let cases = [
            ("Actions: [a:a, c:C] and [b:B] differ.", &[&["a:A", "c:C"][..], &["b:B"]][..]),
            ("Actions: [a:A,b:B,c:C] differ.", &singles),
            ("Invalid input.", &singles),
        ];
        for (refusal, groups) in cases {
            assert_eq!(split(&actions, refusal), groups, "{refusal}");
        }
    }
}
