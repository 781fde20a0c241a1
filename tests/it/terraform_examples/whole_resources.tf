terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

# The documents are written loosely, as the AWS provider then rewrites them.
resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = <<-JSON
    {
      "Version": "2012-10-17",
      "Statement": [
        { "Effect": "Allow", "Action": ["sts:AssumeRole"],
          "Principal": { "Service": "build.apprunner.amazonaws.com" } }
      ]
    }
  JSON
}

resource "aws_iam_policy" "read" {
  name   = "read"
  policy = <<-JSON
    { "Statement": [{ "Effect": "Allow", "Resource": "*", "Action": "s3:GetObject" }],
      "Version": "2012-10-17" }
  JSON
}

resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.app.id
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_role_policy" "pull" {
  role   = aws_iam_role.app.id
  policy = <<-JSON
    { "Statement": [{ "Effect": "Allow", "Resource": "*", "Action": "ecr:BatchGetImage" }],
      "Version": "2012-10-17" }
  JSON
}

resource "iamready_role_readiness" "app" {
  role     = aws_iam_role.app
  policies = [aws_iam_role_policy_attachment.read, aws_iam_policy.read, aws_iam_role_policy.pull]
}

resource "aws_apprunner_service" "web" {
  service_name = "web-app"
  source_configuration {
    authentication_configuration {
      access_role_arn = iamready_role_readiness.app.role_arn
    }
    image_repository {
      image_identifier      = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/app:1"
      image_repository_type = "ECR"
    }
  }
}
