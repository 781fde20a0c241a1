# A module that makes its own roles and uses them, with a gate on each. The module in `service` has
# the shape of the service module of terraform-aws-modules/ecs, and the wiring is the same for both.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "worker" }
variable "image" { description = "The container image" }
variable "subnet_id" { description = "A subnet from which the image can be pulled" }

resource "aws_ecs_cluster" "app" {
  name = var.name
}

module "service" {
  source      = "./service"
  name        = var.name
  cluster_arn = aws_ecs_cluster.app.arn
  image       = var.image
  subnet_ids  = [var.subnet_id]

  tasks_iam_role_statements = [{
    actions   = ["ssm:GetParameter"]
    resources = ["arn:aws:ssm:*:*:parameter/${var.name}/*"]
  }]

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
}
