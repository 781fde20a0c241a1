resource "aws_sqs_queue" "work" {
  name = var.name
  tags = merge(local.tags, var.upstream == null ? {} : { Upstream = var.upstream })
}

resource "aws_ecs_task_definition" "app" {
  family                   = var.name
  task_role_arn            = aws_iam_role.task.arn
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = var.container.cpu
  memory                   = var.container.memory
  tags                     = local.tags

  container_definitions = jsonencode([{
    name         = var.name
    image        = var.container.image
    portMappings = [for port in var.container.ports : { containerPort = port }]
    environment  = [{ name = "QUEUE", value = aws_sqs_queue.work.url }]
  }])
}

resource "aws_ecs_service" "app" {
  name            = var.name
  task_definition = aws_ecs_task_definition.app.arn
  desired_count   = 2
  launch_type     = "FARGATE"
  tags            = local.tags

  network_configuration {
    subnets = var.subnets
  }
}
