# An EC2 instance that boots only once its instance profile holds a ready role.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "host" }
variable "ami" { description = "The id of an x86-64 machine image" }

resource "aws_iam_role" "instance" {
  name = "${var.name}-instance"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ec2.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "ssm" {
  role       = aws_iam_role.instance.id
  policy_arn = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
}

resource "aws_iam_instance_profile" "instance" {
  name = var.name
  role = aws_iam_role.instance.id
}

resource "iamready_role_readiness" "instance" {
  role             = aws_iam_role.instance
  policies         = [aws_iam_role_policy_attachment.ssm]
  instance_profile = aws_iam_instance_profile.instance.name
}

resource "aws_instance" "app" {
  ami                  = var.ami
  instance_type        = "t3.micro"
  iam_instance_profile = iamready_role_readiness.instance.instance_profile
  tags                 = { Name = var.name }
}
