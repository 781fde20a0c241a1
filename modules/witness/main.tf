# A gate on a role, and a second gate on a witness: a role with no permissions that is written
# after the first one and its policies, and that the deployer can assume.
#
# AWS promises no order between writes, so the witness is a sign and no proof. It only ever
# lengthens the wait.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

resource "iamready_role_readiness" "role" {
  role                = var.role
  policies            = var.policies
  role_arn            = var.role_arn
  role_unique_id      = var.role_unique_id
  trusted_services    = var.trusted_services
  trust_policy        = var.trust_policy
  policy_arns         = var.policy_arns
  inline_policy_names = var.inline_policy_names
  policy_documents    = var.policy_documents
  instance_profile    = var.instance_profile
  triggers            = var.triggers
  settle              = var.settle
  timeout             = var.timeout

  lifecycle {
    precondition {
      condition     = var.role_unique_id != null || try(var.role.unique_id, var.role.role_id, var.role.role_unique_id, null) != null
      error_message = "Set `role` to an object with a `unique_id`, or set `role_unique_id`. Nothing else rewrites the witness when the role is created again."
    }
  }
}

data "aws_caller_identity" "deployer" {}

data "aws_partition" "current" {}

locals {
  account = "arn:${data.aws_partition.current.partition}:iam::${data.aws_caller_identity.deployer.account_id}:root"

  # What counts of each whole resource. Its other attributes, such as tags, grant nothing.
  fields = [
    "arn", "unique_id", "assume_role_policy", "id", "policy_id",
    "name", "policy", "policy_arn", "policy_arns", "policy_names",
  ]
  # Other names for some of those. They count only where they are set, so that no other hash changes.
  aliases = [
    "role_id", "role_unique_id", "assume_role_policy_document", "trust_policy",
    "policy_name", "policy_document",
  ]
  resources = toset([
    for resource in flatten([var.role, var.policies]) : jsonencode(concat(
      [for field in local.fields : try(resource[field], null)],
      [for field in local.aliases : resource[field] if try(resource[field], null) != null],
    )) if resource != null
  ])

  # A host that has not seen the latest write to the witness refuses this id. Referring to the
  # inputs is also what orders that write after theirs. A document that is not JSON is left for the
  # gate to refuse, which says where the mistake is.
  external_id = sha256(jsonencode(concat([
    var.role_arn,
    var.role_unique_id,
    try(jsondecode(var.trust_policy), null),
    var.policy_arns,
    var.inline_policy_names,
    toset([for document in var.policy_documents : try(jsonencode(jsondecode(document)), "")]),
    var.instance_profile,
    var.triggers,
  ], sort(local.resources))))
}

resource "aws_iam_role" "witness" {
  name_prefix          = var.name_prefix
  path                 = var.path
  description          = "Has no permissions. Assumed to see whether earlier IAM writes have arrived."
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = coalesce(var.deployer_arn, local.account) }
      Condition = { StringEquals = { "sts:ExternalId" = local.external_id } }
    }]
  })
}

resource "iamready_role_readiness" "witness" {
  role_arn       = aws_iam_role.witness.arn
  role_unique_id = aws_iam_role.witness.unique_id
  trust_policy   = aws_iam_role.witness.assume_role_policy
  external_id    = local.external_id
  min_evidence   = "assumed"
  regions        = var.regions
  settle         = var.settle
  timeout        = var.timeout
}
