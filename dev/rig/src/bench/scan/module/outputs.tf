output "url" {
  description = "The queue that this service fills."
  value       = aws_sqs_queue.work.url
  depends_on  = [aws_ecs_service.app]
}

output "role_arns" {
  description = "The roles of the tasks and of the function."
  value       = { task = aws_iam_role.task.arn, function = aws_iam_role.function.arn }
}
