# Every kind of wiring, for comparing the reader's order with the engines'. It is never applied.

resource "terraform_data" "a" {}
resource "terraform_data" "b" {}
resource "terraform_data" "c" {}

locals {
  object = { a = terraform_data.a.id, b = terraform_data.b.id, a = terraform_data.c.id }
}

resource "terraform_data" "part_of_a_local" { input = local.object.b }
resource "terraform_data" "conditional" { input = true ? terraform_data.a.id : terraform_data.b.id }
resource "terraform_data" "prefixed" { input = resource.terraform_data.a.id }
resource "terraform_data" "quoted" { depends_on = ["terraform_data.a"] }
resource "terraform_data" "shadowed" { input = [for terraform_data in [{ a = 1 }] : terraform_data.a] }

resource "terraform_data" "heredoc" {
  input = <<-END
    %{if terraform_data.a.id != ""}${terraform_data.b.id}%{endif}
  END
}

resource "terraform_data" "empty" {
  count = 0
  input = terraform_data.a.id
}

resource "terraform_data" "after_empty" { input = terraform_data.empty[*].id }

resource "terraform_data" "lifecycle" {
  lifecycle {
    replace_triggered_by = [terraform_data.a]
    ignore_changes       = [input]
    postcondition {
      condition     = self.id != terraform_data.b.id
      error_message = "Not ${terraform_data.c.id}."
    }
  }
}

resource "terraform_data" "provisioned" {
  provisioner "local-exec" {
    command = "echo ${terraform_data.a.id}"
  }
}

resource "aws_security_group" "dynamic" {
  dynamic "ingress" {
    for_each = terraform_data.a.output
    iterator = rule
    content {
      from_port = rule.value
      to_port   = terraform_data.b.output
      protocol  = "tcp"
    }
  }
}

provider "aws" {
  region = terraform_data.c.output
}

provider "aws" {
  alias = "second"
  assume_role {
    role_arn = terraform_data.b.output
  }
}

data "aws_region" "default" {}
data "aws_region" "second" { provider = aws.second }

module "inherits" {
  source = "./child"
  a      = terraform_data.a.id
  b      = terraform_data.between.id
}

resource "terraform_data" "between" { input = module.inherits.of_a }

module "passed" {
  source     = "./child"
  providers  = { aws = aws.second }
  depends_on = [terraform_data.quoted]
  a          = 1
  b          = 2
  unused     = terraform_data.heredoc.id
}

module "counted" {
  source = "./counted"
  count  = length(terraform_data.b.output)
  a      = terraform_data.a.id
}

resource "terraform_data" "one_output" { input = module.counted[0].constant }
resource "terraform_data" "splat" { input = module.counted[*].constant }
resource "terraform_data" "computed_key" { input = module.counted[1 - 1].constant }
resource "terraform_data" "whole" { input = module.passed }
resource "terraform_data" "after_module" { depends_on = [module.passed] }
resource "terraform_data" "after_instance" { depends_on = [module.counted[0]] }
resource "terraform_data" "after_output" { depends_on = [module.inherits.of_a] }
resource "terraform_data" "output_with_depends_on" { input = module.inherits.ordered }
resource "terraform_data" "after_installed" { input = module.installed.id }

resource "terraform_data" "overridden" {
  input            = terraform_data.a.id
  triggers_replace = terraform_data.b.id
}
