# Each is known whenever its input is, and whatever uses it waits for both gates.

output "role_arn" {
  description = "The role's ARN."
  value       = iamready_role_readiness.role.role_arn
  depends_on  = [iamready_role_readiness.witness]
}

output "role_name" {
  description = "The role's name, without its path."
  value       = iamready_role_readiness.role.role_name
  depends_on  = [iamready_role_readiness.witness]
}

output "instance_profile" {
  description = "The instance profile, as it was given."
  value       = iamready_role_readiness.role.instance_profile
  depends_on  = [iamready_role_readiness.witness]
}
