//! SimulatePrincipalPolicy over HTTP, in its old and new shapes.

use std::collections::BTreeSet;

use super::Api;
use super::reply::{leaf, members, nest};
use crate::{Decision, Error, Simulated, SimulationShape};

/// The members of `EvaluationResults`, before paging.
pub(super) fn results(api: &mut Api) -> Result<Vec<String>, Error> {
    let owned = |texts: Vec<&str>| texts.into_iter().map(str::to_owned).collect::<Vec<_>>();
    let role = api.required("PolicySourceArn")?;
    let actions = api.list("ActionNames.member", "");
    let resources = owned(api.list("ResourceArns.member", ""));
    let keys = (1..).zip(api.list("ContextEntries.member", ".ContextKeyName"));
    let values = |index| {
        owned(api.list(&format!("ContextEntries.member.{index}.ContextKeyValues.member"), ""))
    };
    let context: Vec<_> = keys.map(|(index, key)| (key.to_owned(), values(index))).collect();

    let answers =
        api.cloud.world.simulate_each(api.now, api.key(), role, &actions, &resources, &context)?;
    let mut results = Vec::new();
    for (action, answers) in actions.iter().zip(&answers) {
        let for_everything = matches!(answers.as_slice(), [only] if only.resource == "*");
        if for_everything || api.cloud.world.simulation_shape() == SimulationShape::PerResource {
            results.extend(answers.iter().map(|answer| result(action, answer)));
        } else {
            let nested = members("ResourceSpecificResults", answers.iter().map(nested_result));
            results.push(result(action, &summary(action, answers)) + &nested);
        }
    }
    Ok(results)
}

/// The most restrictive answer. For several resources its name is a template that names none.
fn summary(action: &str, answers: &[Simulated]) -> Simulated {
    let service = action.split(':').next().unwrap_or_default();
    let decision =
        answers.iter().fold(Decision::Allowed, |so_far, answer| so_far.and(answer.decision));
    let deciding = answers.iter().filter(|answer| answer.decision == decision);
    let matched: BTreeSet<_> =
        deciding.clone().flat_map(|answer| answer.matched_policies.clone()).collect();
    Simulated {
        resource: match answers {
            [only] => only.resource.clone(),
            _ => format!("arn:${{Partition}}:{service}:${{Region}}:${{Account}}:${{ResourceName}}"),
        },
        decision,
        matched_policies: matched.into_iter().collect(),
        missing_context: deciding
            .map(|answer| answer.missing_context.clone())
            .next()
            .unwrap_or_default(),
        allowed_by_boundary: answers.iter().filter_map(|answer| answer.allowed_by_boundary).min(),
        allowed_by_organizations: answers
            .iter()
            .filter_map(|answer| answer.allowed_by_organizations)
            .min(),
    }
}

fn result(action: &str, answer: &Simulated) -> String {
    let organizations = detail(
        "OrganizationsDecisionDetail",
        "AllowedByOrganizations",
        answer.allowed_by_organizations,
    );
    leaf("EvalActionName", action) + &verdict("EvalDecision", answer) + &organizations
}

fn nested_result(answer: &Simulated) -> String {
    verdict("EvalResourceDecision", answer)
}

fn verdict(decision_element: &str, answer: &Simulated) -> String {
    let decision = match answer.decision {
        Decision::Allowed => "allowed",
        Decision::ImplicitDeny => "implicitDeny",
        Decision::ExplicitDeny => "explicitDeny",
    };
    let source = |id| leaf("SourcePolicyId", id) + &leaf("SourcePolicyType", "IAM Policy");
    let missing: String = answer.missing_context.iter().map(|key| leaf("member", key)).collect();
    [
        leaf("EvalResourceName", &answer.resource),
        leaf(decision_element, decision),
        members("MatchedStatements", answer.matched_policies.iter().map(source)),
        nest("MissingContextValues", &missing),
        detail(
            "PermissionsBoundaryDecisionDetail",
            "AllowedByPermissionsBoundary",
            answer.allowed_by_boundary,
        ),
    ]
    .concat()
}

fn detail(outer: &str, inner: &str, allowed: Option<bool>) -> String {
    allowed.map(|allowed| nest(outer, &leaf(inner, allowed))).unwrap_or_default()
}
