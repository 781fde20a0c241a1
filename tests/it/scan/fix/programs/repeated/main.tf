# Roles with `count` or `for_each`.

variable "trust" { type = string }
variable "document" { type = string }
variable "create" { type = bool }
variable "given_arn" { type = string }
variable "teams" { type = map(list(string)) }

# One that may not exist, with a policy that has a condition of its own.
resource "aws_iam_role" "optional" {
  count              = var.create ? 1 : 0
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy" "always" {
  count  = var.create ? 1 : 0
  role   = aws_iam_role.optional[0].id
  policy = var.document
}

resource "aws_iam_role_policy" "sometimes" {
  count  = var.create && var.document != "" ? 1 : 0
  role   = join("", aws_iam_role.optional[*].id)
  policy = var.document
}

resource "aws_eks_fargate_profile" "optional" {
  cluster_name           = "app"
  fargate_profile_name   = "app"
  pod_execution_role_arn = try(aws_iam_role.optional[0].arn, var.given_arn)
  selector {
    namespace = "app"
  }
}

# Keyed alike, with an instance profile for each.
resource "aws_iam_role" "host" {
  count              = 3
  assume_role_policy = var.trust
}

resource "aws_iam_policy" "host" {
  count  = 3
  policy = var.document
}

resource "aws_iam_role_policy_attachment" "host" {
  count      = 3
  role       = aws_iam_role.host[count.index].name
  policy_arn = aws_iam_policy.host[count.index].arn
}

resource "aws_iam_instance_profile" "host" {
  count = length(aws_iam_role.host)
  role  = aws_iam_role.host[count.index].name
}

resource "aws_instance" "host" {
  count                = 3
  ami                  = "ami-1"
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.host[count.index].name
}

# One policy over the roles, and one that is keyed otherwise.
resource "aws_iam_role" "team" {
  for_each = {
    for team, arns in var.teams : team => arns
  }
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy" "team" {
  for_each = aws_iam_role.team
  role     = each.value.id
  policy   = var.document
}

resource "aws_iam_role_policy_attachment" "team" {
  for_each   = merge([for team, arns in var.teams : { for arn in arns : "${team}/${arn}" => [team, arn] }]...)
  role       = aws_iam_role.team[each.value[0]].name
  policy_arn = each.value[1]
}

resource "aws_eks_fargate_profile" "team" {
  for_each               = aws_iam_role.team
  cluster_name           = "app"
  fargate_profile_name   = each.key
  pod_execution_role_arn = each.value.arn
  selector {
    namespace = each.key
  }
}
