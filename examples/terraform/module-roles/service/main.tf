# A Fargate service with roles of its own. It outputs the roles, and none of their policies.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" { type = string }
variable "cluster_arn" { type = string }
variable "image" { type = string }
variable "subnet_ids" { type = list(string) }

variable "tasks_iam_role_statements" {
  description = "What the application may do"
  type        = list(object({ actions = list(string), resources = list(string) }))
}

variable "service_tags" {
  description = "Tags for the service, and for nothing else"
  type        = map(string)
  default     = {}
}

locals {
  grants = {
    execution = [{ actions = ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"], resources = ["*"] }]
    task      = var.tasks_iam_role_statements
  }
}

resource "aws_iam_role" "own" {
  for_each    = local.grants
  name_prefix = "${var.name}-${each.key}-"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ecs-tasks.amazonaws.com" }
    }]
  })
}

resource "aws_iam_policy" "own" {
  for_each    = local.grants
  name_prefix = "${var.name}-${each.key}-"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      for grant in each.value : { Effect = "Allow", Action = grant.actions, Resource = grant.resources }
    ]
  })
}

resource "aws_iam_role_policy_attachment" "own" {
  for_each   = local.grants
  role       = aws_iam_role.own[each.key].name
  policy_arn = aws_iam_policy.own[each.key].arn
}

resource "aws_ecs_task_definition" "app" {
  family                   = var.name
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.own["execution"].arn
  task_role_arn            = aws_iam_role.own["task"].arn
  container_definitions    = jsonencode([{ name = "app", image = var.image, essential = true }])
}

resource "aws_ecs_service" "app" {
  name            = var.name
  cluster         = var.cluster_arn
  task_definition = aws_ecs_task_definition.app.arn
  launch_type     = "FARGATE"
  desired_count   = 1
  tags            = var.service_tags
  network_configuration {
    subnets = var.subnet_ids
  }
}

output "task_exec_iam_role_arn" { value = aws_iam_role.own["execution"].arn }
output "task_exec_iam_role_unique_id" { value = aws_iam_role.own["execution"].unique_id }
output "tasks_iam_role_arn" { value = aws_iam_role.own["task"].arn }
output "tasks_iam_role_unique_id" { value = aws_iam_role.own["task"].unique_id }
