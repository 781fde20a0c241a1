# Services from a module that makes its own roles and uses them, with a gate on each role.
# `gated-service` wraps that module and its gates, so that `for_each` makes no cycle.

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

# It stands for anything slow that a policy refers to, such as a database's secret.
resource "aws_ssm_parameter" "settings" {
  name  = "/${var.name}/settings"
  type  = "String"
  value = "{}"
}

module "services" {
  source   = "./gated-service"
  for_each = toset(["mail", "reports"])

  name        = "${var.name}-${each.key}"
  cluster_arn = aws_ecs_cluster.app.arn
  image       = var.image
  subnet_ids  = [var.subnet_id]

  statements = [{
    actions   = ["ssm:GetParameter"]
    resources = [aws_ssm_parameter.settings.arn]
  }]
}
