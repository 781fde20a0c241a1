# Measures an account's delays: how long a new role takes to be assumable, and its policy to hold.
# With no settling, each gate's wait is the delay and the run of calls that confirms it.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { description = "The start of every name" }

data "aws_caller_identity" "me" {}

data "aws_iam_session_context" "me" {
  arn = data.aws_caller_identity.me.arn
}

resource "aws_iam_role" "measured" {
  name = var.name
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = data.aws_iam_session_context.me.issuer_arn }
    }]
  })
}

resource "aws_iam_role_policy" "measured" {
  role = aws_iam_role.measured.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:DescribeRegions", Resource = "*" }]
  })
}

resource "iamready_role_readiness" "new_role" {
  role_arn       = aws_iam_role.measured.arn
  role_unique_id = aws_iam_role.measured.unique_id
  min_evidence   = "assumed"
  settle         = "0s"
}

resource "iamready_role_readiness" "new_policy" {
  role_arn         = aws_iam_role.measured.arn
  role_unique_id   = aws_iam_role.measured.unique_id
  policy_documents = [aws_iam_role_policy.measured.policy]
  permissions      = [{ actions = ["ec2:DescribeRegions"] }]
  min_evidence     = "exercised"
  settle           = "0s"
}
