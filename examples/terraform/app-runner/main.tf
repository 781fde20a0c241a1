# An App Runner service that pulls from ECR, with a gate on its access role.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "web-app" }
variable "image" { description = "An image in ECR, with its tag" }

resource "aws_iam_role" "access" {
  name = "${var.name}-access"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "build.apprunner.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "ecr" {
  role       = aws_iam_role.access.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSAppRunnerServicePolicyForECRAccess"
}

resource "iamready_role_readiness" "access" {
  role     = aws_iam_role.access
  policies = [aws_iam_role_policy_attachment.ecr]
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
