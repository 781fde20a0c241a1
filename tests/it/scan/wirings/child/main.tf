terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "a" {}
variable "b" {}
variable "unused" { default = null }

variable "validated" {
  default = 1
  validation {
    condition     = var.validated != var.b
    error_message = "They must differ."
  }
}

resource "terraform_data" "of_a" { input = var.a }
resource "terraform_data" "of_b" { input = var.b }
resource "terraform_data" "of_validated" { input = var.validated }

module "inner" { source = "./inner" }

output "of_a" { value = terraform_data.of_a.id }

output "ordered" {
  value      = 1
  depends_on = [terraform_data.of_b]
}
