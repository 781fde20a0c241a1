# A service's role that also trusts the deployer, so that the gate can watch it arrive.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "web-app" }
variable "image" { description = "An image in ECR, with its tag" }

data "aws_caller_identity" "me" {}

# For a session, this gives the role behind it.
data "aws_iam_session_context" "me" {
  arn = data.aws_caller_identity.me.arn
}

resource "aws_iam_role" "access" {
  name = "${var.name}-access"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { Service = "build.apprunner.amazonaws.com" }
      },
      # The cost: the deployer can now act as this role. The condition only labels its sessions.
      {
        Sid       = "ReadinessProbe"
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { AWS = data.aws_iam_session_context.me.issuer_arn }
        Condition = { StringEquals = { "sts:RoleSessionName" = "iamready" } }
      },
    ]
  })
}

resource "aws_iam_role_policy_attachment" "ecr" {
  role       = aws_iam_role.access.id
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSAppRunnerServicePolicyForECRAccess"
}

resource "iamready_role_readiness" "access" {
  role         = aws_iam_role.access
  policies     = [aws_iam_role_policy_attachment.ecr]
  min_evidence = "assumed"
}

resource "aws_apprunner_service" "web" {
  service_name = var.name
  source_configuration {
    authentication_configuration {
      access_role_arn = iamready_role_readiness.access.role_arn
    }
    image_repository {
      image_identifier      = var.image
      image_repository_type = "ECR"
    }
  }
}
