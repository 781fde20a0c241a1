terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "is_edited" { default = false }
variable "description" { default = "old" }

locals {
  arns = [
    for name in ["ReadOnlyAccess", "AmazonS3ReadOnlyAccess", "AmazonSSMManagedInstanceCore"] :
    "arn:aws:iam::aws:policy/${name}"
  ]
  first_two = slice(local.arns, 0, 2)
  swapped   = var.is_edited ? reverse(local.first_two) : local.first_two
  shifted   = var.is_edited ? concat([local.arns[2]], local.first_two) : local.first_two
  document = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_role" "app" {
  for_each = toset(["swapped", "shifted", "deferred", "named", "described", "keyed", "prefixed"])
  name     = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "swapped" {
  count      = length(local.swapped)
  role       = aws_iam_role.app["swapped"].id
  policy_arn = local.swapped[count.index]

  # Terraform overrides this, so it is no way out.
  lifecycle {
    create_before_destroy = false
  }
}

resource "aws_iam_role_policy_attachment" "shifted" {
  count      = length(local.shifted)
  role       = aws_iam_role.app["shifted"].id
  policy_arn = local.shifted[count.index]
}

resource "terraform_data" "changing" {
  input = var.is_edited
}

data "aws_partition" "deferred" {
  depends_on = [terraform_data.changing]
}

resource "aws_iam_role_policy_attachment" "deferred" {
  role       = aws_iam_role.app["deferred"].id
  policy_arn = "arn:${data.aws_partition.deferred.partition}:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_role_policy" "named" {
  role   = aws_iam_role.app["named"].id
  name   = "fixed"
  policy = local.document
}

resource "aws_iam_policy" "described" {
  name        = "fixed"
  description = var.description
  policy      = local.document
}

resource "aws_iam_role_policy_attachment" "described" {
  role       = aws_iam_role.app["described"].id
  policy_arn = aws_iam_policy.described.arn
}

# The safe forms, under the same edits.

resource "aws_iam_role_policy_attachment" "keyed" {
  for_each   = toset(concat(local.swapped, local.shifted))
  role       = aws_iam_role.app["keyed"].id
  policy_arn = each.key
}

resource "aws_iam_role_policy" "prefixed" {
  role        = aws_iam_role.app["prefixed"].id
  name_prefix = "inline-"
  policy      = local.document
}

resource "aws_iam_policy" "prefixed" {
  name_prefix = "managed-"
  description = "Edited: ${var.is_edited}"
  policy      = local.document
}

resource "aws_iam_role_policy_attachment" "prefixed" {
  role       = aws_iam_role.app["prefixed"].id
  policy_arn = aws_iam_policy.prefixed.arn
}

resource "terraform_data" "consumer" {
  input = length(iamready_role_readiness.app)

  lifecycle {
    create_before_destroy = true
  }
}

resource "iamready_role_readiness" "app" {
  for_each = aws_iam_role.app
  role     = each.value
  policies = local.entries[each.key]
}

locals {
  entries = {
    swapped   = aws_iam_role_policy_attachment.swapped
    shifted   = aws_iam_role_policy_attachment.shifted
    deferred  = [aws_iam_role_policy_attachment.deferred]
    named     = [aws_iam_role_policy.named]
    described = [aws_iam_role_policy_attachment.described, aws_iam_policy.described]
    keyed     = values(aws_iam_role_policy_attachment.keyed)
    prefixed  = [aws_iam_role_policy.prefixed, aws_iam_policy.prefixed, aws_iam_role_policy_attachment.prefixed]
  }
}
