# A Lambda function that is created only once its role and its policy are ready.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "handler" }
variable "image" { description = "A Lambda image in ECR, with its tag" }

resource "aws_iam_role" "function" {
  name = "${var.name}-function"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.function.id
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"
}

resource "iamready_role_readiness" "function" {
  role     = aws_iam_role.function
  policies = [aws_iam_role_policy_attachment.logs]
}

resource "aws_lambda_function" "app" {
  function_name = var.name
  package_type  = "Image"
  image_uri     = var.image
  role          = iamready_role_readiness.function.role_arn
}
