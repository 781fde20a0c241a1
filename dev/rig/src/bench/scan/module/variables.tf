variable "name" {
  description = "The service's name, which its roles and its queue take too."
  type        = string
}

variable "upstream" {
  description = "The queue of the service that feeds this one."
  type        = string
  default     = null
}

variable "subnets" {
  description = "Where the tasks and the function run."
  type        = list(string)
}

variable "container" {
  description = "What each task runs."
  type = object({
    image  = optional(string, "example.invalid/app:1")
    cpu    = optional(number, 256)
    memory = optional(number, 512)
    ports  = optional(list(number), [80, 443])
  })
  default = {}
}

variable "policy_arns" {
  description = "More managed policies for the tasks."
  type        = map(string)
  default     = { read = "arn:aws:iam::aws:policy/ReadOnlyAccess" }
}

variable "tags" {
  description = "Tags for every resource."
  type        = map(string)
  default     = {}
}
