# A gate in a private network that reaches STS through a VPC endpoint, and cannot reach IAM.
# The role is made elsewhere, and must trust the caller.

terraform {
  required_providers {
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "sts_url" { description = "https:// and the DNS name of the STS endpoint in this region" }
variable "role_arn" { description = "The role's ARN, from the stack that makes it" }
variable "role_unique_id" { description = "The role's unique_id, from the same stack" }

# Nothing is inherited from the AWS provider, so its endpoints are repeated here.
provider "iamready" {
  endpoints {
    sts = var.sts_url
  }
}

resource "iamready_role_readiness" "app" {
  role_arn       = var.role_arn
  role_unique_id = var.role_unique_id
  mode           = "sts_only"
}

output "role_arn" {
  value = iamready_role_readiness.app.role_arn
}
