# Provider settings, in the root and on their way to a module.

terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

variable "external_id" { type = string }
variable "hops" { type = list(string) }

provider "aws" {
  region      = "eu-west-1"
  profile     = "deploy"
  max_retries = 3
  allowed_account_ids = [
    "111122223333",
  ]

  assume_role {
    role_arn    = "arn:aws:iam::111122223333:role/deploy"
    external_id = var.external_id
    policy_arns = ["arn:aws:iam::aws:policy/PowerUserAccess"]
  }

  endpoints {
    iam    = "http://127.0.0.1:4566"
    lambda = "http://127.0.0.1:4566"
  }

  default_tags {
    tags = { team = "web" }
  }
}

provider "aws" {
  alias  = "east"
  region = "us-east-1"

  dynamic "assume_role" {
    for_each = var.hops
    content {
      role_arn = assume_role.value
    }
  }
}

module "west" {
  source = "./app"
}

module "east" {
  source = "./app"
  providers = {
    aws = aws.east
  }
}

resource "aws_iam_role" "east" {
  provider           = aws.east
  assume_role_policy = "{}"
}

resource "aws_api_gateway_account" "east" {
  provider            = aws.east
  cloudwatch_role_arn = aws_iam_role.east.arn
}

resource "aws_iam_role_policy" "east" {
  provider = aws.east
  role     = aws_iam_role.east.id
  policy   = "{}"
}
