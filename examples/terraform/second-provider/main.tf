# A second AWS provider that assumes a role made in the same apply.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "app" }

data "aws_caller_identity" "me" {}

# For a session, this gives the role behind it.
data "aws_iam_session_context" "me" {
  arn = data.aws_caller_identity.me.arn
}

resource "aws_iam_role" "deploy" {
  name = "${var.name}-deploy"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = data.aws_iam_session_context.me.issuer_arn }
    }]
  })
}

resource "aws_iam_role_policy" "parameters" {
  role = aws_iam_role.deploy.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "ssm:*", Resource = "arn:aws:ssm:*:*:parameter/${var.name}/*" },
      { Effect = "Allow", Action = "ssm:DescribeParameters", Resource = "*" },
    ]
  })
}

resource "iamready_role_readiness" "deploy" {
  role         = aws_iam_role.deploy
  policies     = [aws_iam_role_policy.parameters]
  min_evidence = "assumed"
}

# Same account only. While the ARN is unknown, this provider plans with the base credentials. With
# a role in another account, it would look for its resources in the wrong one and forget them.
provider "aws" {
  alias               = "deploy"
  allowed_account_ids = [data.aws_caller_identity.me.account_id]
  assume_role {
    role_arn = iamready_role_readiness.deploy.role_arn
  }
}

resource "aws_ssm_parameter" "greeting" {
  provider = aws.deploy
  name     = "/${var.name}/greeting"
  type     = "String"
  value    = "hello"
}
