//! What the policy simulator knows of a few actions. It takes any other with any resource.

use crate::policy::fits;

/// Actions, and the resources that they take. The first row that fits an action decides.
/// An action that is authorised on `*` alone has an empty pattern.
const RESOURCE_TYPES: [(&str, &str); 8] = [
    ("s3:ListAllMyBuckets", ""),
    ("sqs:ListQueues", ""),
    ("ecr:GetAuthorizationToken", ""),
    ("iam:PassRole", "arn:*:iam::*:role/*"),
    ("iam:CreateRole", "arn:*:iam::*:role/*"),
    ("iam:GetUser", "arn:*:iam::*:user/*"),
    ("s3:*", "arn:*:s3:*"),
    ("sqs:*", "arn:*:sqs:*"),
];

/// Users report that IAM refuses these in one call with ordinary actions, as it does wildcards.
const APART: [&str; 4] = [
    "s3:DeleteBucketPublicAccessBlock",
    "s3:PutBucketReplication",
    "s3:PutObjectLockConfiguration",
    "sts:AssumeRole",
];

/// Users report that the simulator denies these actions on these resources, under any policy.
const NEVER_ALLOWED: [(&str, &str); 3] = [
    ("logs:*", "arn:*:logs:*:log-stream:*"),
    ("cloudformation:*", "arn:*:cloudformation:*:changeSet/*"),
    ("sns:GetSubscriptionAttributes", "arn:*"),
];

pub(super) fn takes(action: &str, resource: &str) -> bool {
    let is_listed = |(actions, resources): &(&str, &str)| {
        fits(actions, action, true) && fits(resources, resource, false)
    };
    if NEVER_ALLOWED.iter().any(is_listed) {
        return false;
    }
    let row = RESOURCE_TYPES.iter().find(|(actions, _)| fits(actions, action, true));
    resource == "*" || row.is_none_or(|(_, resources)| fits(resources, resource, false))
}

pub(super) fn stands_apart(action: &str) -> bool {
    action.contains('*') || APART.iter().any(|apart| apart.eq_ignore_ascii_case(action))
}
