variable "role_name" { type = string }

resource "aws_iam_instance_profile" "this" {
  role = var.role_name
}

resource "aws_instance" "this" {
  ami                  = "ami-1"
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.this.name
}
