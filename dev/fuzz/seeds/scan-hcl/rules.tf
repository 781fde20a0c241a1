variable "on" {}
provider "aws" { region = "a" }
provider "iamready" { region = "b" }

locals {
  roles = { a = aws_iam_role.a, a = aws_iam_role.a, b = try(one(aws_iam_role.b[*]), null) }
  arns  = flatten([for key, role in local.roles : compact([role.arn]) if contains(["a"], key)])
  text  = <<-END
    END IF; %{for arn in local.arns}${lookup(merge(local.roles, var.on), arn, "")}%{endfor}
  END
}

resource "aws_iam_role" "a" { name = "a" }
resource "aws_iam_role" "b" { count = var.on == "b" && !false ? 1 : 0 }
resource "aws_iam_role_policy" "a" { role = "a" }

resource "aws_iam_role_policy_attachment" "a" {
  count      = length(var.on)
  role       = coalesce(local.roles.b.name, aws_iam_role.a.id)
  policy_arn = element(var.on, count.index)
  lifecycle { create_before_destroy = true }
}

resource "time_sleep" "a" {
  create_duration = "9s"
  triggers        = { arn = aws_iam_role.a.arn }
}

resource "iamready_role_readiness" "b" {
  role         = aws_iam_role.b[0]
  min_policies = 0
}

resource "aws_db_proxy" "a" { role_arn = time_sleep.a.triggers.arn }
resource "aws_db_proxy" "b" { role_arn = iamready_role_readiness.b.role_arn }

# iamready-ignore: sleep, no-wait # why
module "child" {
  source   = "./child"
  for_each = toset(concat(local.arns, [local.roles.b.arn]))
  it       = { arn = each.key }
}

# child
variable "it" { type = object({ arn = string, on = optional(list(bool), [true]) }) }
resource "aws_ecs_task_definition" "a" { task_role_arn = var.it.arn }
output "service" { value = aws_ecs_service.a }

resource "aws_ecs_service" "a" {
  task_definition = "${aws_ecs_task_definition.a.family}:1"
  dynamic "load_balancer" {
    for_each = var.it.on
    content { role_arn = load_balancer.value }
  }
}
