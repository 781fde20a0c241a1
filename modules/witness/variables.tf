# The gate's own inputs first, then those of the witness role.

variable "role" {
  description = "The role to wait for, as the gate takes it. Set this, or `role_arn` and `role_unique_id`."
  type        = any
  default     = null
}

variable "policies" {
  description = "The role's attachments and policies, as the gate takes them."
  type        = any
  default     = null
}

variable "role_arn" {
  description = "The role's ARN, in place of `role`."
  type        = string
  default     = null
}

variable "role_unique_id" {
  description = "The role's `unique_id`, so that a role created again under its old name waits again."
  type        = string
  default     = null
}

variable "trusted_services" {
  description = "Services that the trust policy must admit."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "trust_policy" {
  description = "The trust policy that must be in force. Set it so that editing it waits again."
  type        = string
  default     = null
}

variable "policy_arns" {
  description = "Managed policies that must be attached. Take each from its attachment."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "inline_policy_names" {
  description = "Inline policies that must exist. An edit keeps the name, so prefer `policy_documents`."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "policy_documents" {
  description = "Policies, as JSON, that must be in force. Take each from its resource."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "instance_profile" {
  description = "An instance profile that must hold the role."
  type        = string
  default     = null
}

variable "triggers" {
  description = "Arbitrary values. Changing any writes the witness and waits again."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "regions" {
  description = "Where the witness is assumed. Defaults to the iamready provider's region."
  type        = set(string)
  default     = null
}

variable "settle" {
  description = "The `settle` of both gates."
  type        = string
  default     = null
}

variable "timeout" {
  description = "The `timeout` of both gates."
  type        = string
  default     = null
}

variable "deployer_arn" {
  description = "The IAM role or user that the witness trusts. Defaults to the deployer's account."
  type        = string
  default     = null
}

variable "name_prefix" {
  description = "The start of the witness's name, up to 38 characters."
  type        = string
  default     = "iamready-witness-"
  nullable    = false
}

variable "path" {
  description = "The witness's IAM path."
  type        = string
  default     = "/"
  nullable    = false
}

variable "permissions_boundary" {
  description = "The witness's boundary, for accounts that demand one on every role."
  type        = string
  default     = null
}

variable "tags" {
  description = "The witness's tags."
  type        = map(string)
  default     = {}
  nullable    = false
}
