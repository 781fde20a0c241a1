# A role that trusts only its service, held back until a witness written after it has arrived.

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

resource "aws_iam_role_policy" "pull" {
  role = aws_iam_role.access.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      Action = [
        "ecr:BatchCheckLayerAvailability",
        "ecr:BatchGetImage",
        "ecr:DescribeImages",
        "ecr:GetAuthorizationToken",
        "ecr:GetDownloadUrlForLayer",
      ]
      Resource = "*"
    }]
  })
}

module "access" {
  source      = "../../../modules/witness"
  name_prefix = "${var.name}-witness-"
  role        = aws_iam_role.access
  policies    = [aws_iam_role_policy.pull]
}

resource "aws_apprunner_service" "web" {
  service_name = var.name
  source_configuration {
    authentication_configuration {
      access_role_arn = module.access.role_arn
    }
    image_repository {
      image_identifier      = var.image
      image_repository_type = "ECR"
    }
  }
}
