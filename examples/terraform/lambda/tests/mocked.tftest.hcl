# Runs with no credentials and no network: both providers are mocked.

mock_provider "aws" {
  mock_resource "aws_iam_role" {
    defaults = {
      arn       = "arn:aws:iam::111122223333:role/mock"
      unique_id = "AROAMOCKMOCKMOCKMOCK0"
    }
  }
  mock_resource "aws_iam_policy" {
    defaults = {
      arn = "arn:aws:iam::111122223333:policy/mock"
    }
  }
}

mock_provider "iamready" {
  mock_resource "iamready_role_readiness" {
    defaults = {
      role_arn = "arn:aws:iam::111122223333:role/from-the-gate"
    }
  }
}

variables {
  image = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/app:1"
}

run "the_function_takes_its_role_through_the_gate" {
  assert {
    condition     = endswith(aws_lambda_function.app.role, "/from-the-gate")
    error_message = "The function does not wait for the gate."
  }
}
