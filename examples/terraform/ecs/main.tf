# A Fargate service whose first task starts only once both of its roles are ready.

terraform {
  required_providers {
    aws      = { source = "hashicorp/aws" }
    iamready = { source = "local.invalid/iamready/iamready" }
  }
}

variable "name" { default = "worker" }
variable "image" { description = "The container image" }
variable "subnet_id" { description = "A subnet from which the image can be pulled" }

locals {
  trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ecs-tasks.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role" "execution" {
  name               = "${var.name}-execution"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachment" "execution" {
  role       = aws_iam_role.execution.id
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy"
}

resource "iamready_role_readiness" "execution" {
  role     = aws_iam_role.execution
  policies = [aws_iam_role_policy_attachment.execution]
}

resource "aws_iam_role" "task" {
  name               = "${var.name}-task"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy" "settings" {
  role = aws_iam_role.task.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "ssm:GetParameter"
      Resource = "arn:aws:ssm:*:*:parameter/${var.name}/*"
    }]
  })
}

resource "iamready_role_readiness" "task" {
  role     = aws_iam_role.task
  policies = [aws_iam_role_policy.settings]
}

resource "aws_ecs_cluster" "app" {
  name = var.name
}

resource "aws_ecs_task_definition" "app" {
  family                   = var.name
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = iamready_role_readiness.execution.role_arn
  task_role_arn            = iamready_role_readiness.task.role_arn
  container_definitions    = jsonencode([{ name = "app", image = var.image, essential = true }])
}

resource "aws_ecs_service" "app" {
  name            = var.name
  cluster         = aws_ecs_cluster.app.id
  task_definition = aws_ecs_task_definition.app.arn
  launch_type     = "FARGATE"
  desired_count   = 1
  network_configuration {
    subnets = [var.subnet_id]
  }
}
