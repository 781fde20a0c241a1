resource "aws_lambda_function" "worker" {
  function_name = "${var.name}-worker"
  role          = aws_iam_role.function.arn
  package_type  = "Image"
  image_uri     = var.container.image
  tags          = local.tags

  environment {
    variables = { QUEUE = aws_sqs_queue.work.url }
  }

  dynamic "vpc_config" {
    for_each = length(var.subnets) > 0 ? [var.subnets] : []
    content {
      subnet_ids         = vpc_config.value
      security_group_ids = []
    }
  }
}
