variable "role_arn" { type = string }

resource "aws_eks_cluster" "this" {
  name     = "app"
  role_arn = var.role_arn
  vpc_config {
    subnet_ids = ["subnet-1"]
  }
}
