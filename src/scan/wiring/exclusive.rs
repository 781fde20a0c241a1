//! The `_exclusive` resources, which often only keep other policies off a role.

use super::links::Links;
use crate::scan::catalog::Argument;
use crate::scan::graph::Graph;
use crate::scan::order::{Node, Subset};
use crate::scan::value::Value;

/// Those of a role's policies that put nothing on it. A list of inline policies never does, and a
/// list of ARNs does if one of them has no attachment of its own.
pub fn idle(graph: &Graph, policies: &Links<'_>) -> Subset {
    let attaches = |attachment: Node, arn: &Value| {
        let own = graph[attachment].input(Argument::PolicyArn).map(|it| &it.value);
        match arn {
            Value::Source(source) if source.node == attachment => own.is_some(),
            _ => own == Some(arn) && arn.spelling().is_some_and(|it| it.is_definite()),
        }
    };
    let has_attachment = |arn: &Value| policies.existing().any(|it| attaches(it.slot.node, arn));
    policies.such(|node| match graph[node].kind.as_str() {
        "aws_iam_role_policies_exclusive" => true,
        "aws_iam_role_policy_attachments_exclusive" => {
            let arns = graph[node].input(Argument::PolicyArns).map(|it| it.value.leaves());
            arns.into_iter().flatten().all(has_attachment)
        }
        _ => false,
    })
}
