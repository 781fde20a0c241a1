# Gates that a colleague's edit has left behind.

terraform {
  required_providers {
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "trust" { type = string }
variable "document" { type = string }
variable "names" { type = set(string) }

resource "aws_iam_role" "app" {
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy" "app" {
  role   = aws_iam_role.app.id
  policy = var.document
}

resource "iamready_role_readiness" "app" {
  role     = aws_iam_role.app
  policies = [aws_iam_role_policy.app] # all of them
}

resource "aws_iam_policy" "added" {
  policy = var.document
}

resource "aws_iam_role_policy_attachment" "added" {
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.added.arn
}

resource "aws_iam_role_policy" "many" {
  for_each = var.names
  role     = aws_iam_role.app.id
  policy   = var.document
}

resource "aws_sfn_state_machine" "bypasses" {
  role_arn   = aws_iam_role.app.arn
  definition = "{}"
}

# A gate for each role, whose `policies` is no list.
resource "aws_iam_role" "each" {
  for_each           = var.names
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy" "first" {
  for_each = var.names
  role     = aws_iam_role.each[each.key].id
  policy   = var.document
}

resource "aws_iam_role_policy" "second" {
  for_each = var.names
  role     = aws_iam_role.each[each.key].id
  policy   = var.document
}

resource "iamready_role_readiness" "each" {
  for_each = aws_iam_role.each
  role     = each.value
  policies = tolist([aws_iam_role_policy.first[each.key]])
}

# A gate as the first release taught it.
resource "aws_iam_role" "old" {
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy" "old" {
  role   = aws_iam_role.old.id
  policy = var.document
}

resource "iamready_role_readiness" "old" {
  role_arn       = aws_iam_role.old.arn
  role_unique_id = aws_iam_role.old.unique_id
}
