# One service and the gates on its roles. The module in `../service` has the shape of the service
# module of terraform-aws-modules/ecs, and the wiring is the same for both.

# Without this, Terraform would look for the provider `hashicorp/iamready`.
terraform {
  required_providers {
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { type = string }
variable "cluster_arn" { type = string }
variable "image" { type = string }
variable "subnet_ids" { type = list(string) }

variable "statements" {
  description = "What the application may do"
  type        = list(object({ actions = list(string), resources = list(string) }))
}

module "service" {
  source      = "../service"
  name        = var.name
  cluster_arn = var.cluster_arn
  image       = var.image
  subnet_ids  = var.subnet_ids

  tasks_iam_role_statements = var.statements

  # The value is the first item, so no tag changes. Naming the gates makes the service wait for them.
  service_tags = [{}, iamready_role_readiness.execution, iamready_role_readiness.task][0]
}

# The module outputs no attachment, so each gate counts the role's policies.
resource "iamready_role_readiness" "execution" {
  role = {
    arn       = module.service.task_exec_iam_role_arn
    unique_id = module.service.task_exec_iam_role_unique_id
  }
  min_policies = 1
}

resource "iamready_role_readiness" "task" {
  role = {
    arn       = module.service.tasks_iam_role_arn
    unique_id = module.service.tasks_iam_role_unique_id
  }
  min_policies = 1

  # The gate starts after all that the statements refer to, and again when they change.
  triggers = { statements = jsonencode(var.statements) }

  # It then holds until IAM allows them. An action with a wildcard cannot be checked.
  permissions = [for s in var.statements : s if length(regexall("[*?]", join("", s.actions))) == 0]
}
