# Roles that cross a module's edge.

resource "aws_iam_role" "app" {
  assume_role_policy = "{}"
}

resource "aws_iam_role_policy" "app" {
  role   = aws_iam_role.app.id
  policy = "{}"
}

module "by_arn" {
  source   = "./cluster"
  role_arn = aws_iam_role.app.arn
}

module "by_name" {
  source    = "./host"
  role_name = aws_iam_role.app.name
}

module "role" {
  source = "./role"
}

module "by_output" {
  source   = "./cluster"
  role_arn = module.role.arn
}

module "by_other_output" {
  source    = "./host"
  role_name = module.role.name
}
