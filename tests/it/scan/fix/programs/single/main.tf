# Roles with no `count`, and each kind of policy and consumer.

variable "trust" { type = string }
variable "document" { type = string }
variable "extra_arns" { type = set(string) }
variable "legacy_role" { type = string }

# Several kinds of policy, and one that needs the consumer.
resource "aws_iam_role" "cluster" {
  assume_role_policy = var.trust
}

locals {
  cluster_role = aws_iam_role.cluster.name
}

resource "aws_iam_role_policy" "inline" {
  role   = local.cluster_role
  policy = var.document
}

resource "aws_iam_policy" "own" {
  policy = var.document
}

resource "aws_iam_role_policy_attachment" "own" {
  role       = aws_iam_role.cluster.name
  policy_arn = aws_iam_policy.own.arn
}

resource "aws_iam_role_policy_attachment" "extra" {
  for_each   = var.extra_arns
  role       = aws_iam_role.cluster.name
  policy_arn = each.key
}

resource "aws_iam_role_policy_attachment" "either" {
  for_each   = toset(["new", "old"])
  role       = each.key == "new" ? aws_iam_role.cluster.name : "legacy"
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_role_policy" "late" {
  role   = aws_iam_role.cluster.name
  policy = replace(var.document, "CLUSTER", aws_eks_cluster.app.arn)
}

resource "aws_eks_cluster" "app" {
  name     = "app"
  role_arn = aws_iam_role.cluster.arn
  vpc_config {
    subnet_ids = ["subnet-1"]
  }
}

# It needs the policy that had to follow the cluster.
resource "aws_eks_node_group" "app" {
  cluster_name  = aws_eks_cluster.app.name
  node_role_arn = aws_iam_role.cluster.arn
  subnet_ids    = ["subnet-1"]
  scaling_config {
    desired_size = 1
    max_size     = 1
    min_size     = 1
  }
}

# A role that lists its own policies, and a launch template that only stores its profile.
resource "aws_iam_role" "host" {
  assume_role_policy  = var.trust
  managed_policy_arns = [aws_iam_policy.own.arn, "arn:aws:iam::aws:policy/ReadOnlyAccess"]
}

resource "aws_iam_role_policy" "host" {
  role   = aws_iam_role.host.id
  policy = var.document
}

resource "aws_iam_instance_profile" "host" {
  role = aws_iam_role.host.name
}

resource "aws_launch_template" "host" {
  iam_instance_profile {
    name = aws_iam_instance_profile.host.name
  }
}

resource "aws_autoscaling_group" "host" {
  min_size = 1
  max_size = 1
  launch_template {
    id = aws_launch_template.host.id
  }
}

# A role that is made elsewhere, and a sleep that does not follow its new policy.
data "aws_iam_role" "crawler" {
  name = "crawler"
}

resource "aws_iam_role_policy" "crawler" {
  role   = data.aws_iam_role.crawler.name
  policy = var.document
}

resource "aws_iam_policy_attachment" "shared" {
  name       = "shared"
  roles      = [data.aws_iam_role.crawler.name, var.legacy_role]
  policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}

resource "time_sleep" "crawler" {
  create_duration = "10s"
  triggers        = { arn = data.aws_iam_role.crawler.arn }
}

resource "aws_glue_crawler" "app" {
  name          = "app"
  database_name = "app"
  role          = time_sleep.crawler.triggers.arn
  s3_target {
    path = "s3://app"
  }
}

# Exclusive lists of policies.
resource "aws_iam_role" "pods" {
  assume_role_policy = var.trust
}

resource "aws_iam_policy" "pods" {
  count  = 2
  policy = var.document
}

resource "aws_iam_role_policy_attachments_exclusive" "pods" {
  role_name   = aws_iam_role.pods.name
  policy_arns = concat([aws_iam_policy.own.arn], slice(aws_iam_policy.pods[*].arn, 0, 1))
}

resource "aws_iam_role" "jobs" {
  assume_role_policy = var.trust
}

resource "aws_iam_role_policy_attachments_exclusive" "jobs" {
  role_name   = aws_iam_role.jobs.name
  policy_arns = [aws_iam_policy.own.arn, "arn:aws:iam::aws:policy/ReadOnlyAccess"]
}

resource "aws_eks_fargate_profile" "pods" {
  for_each               = { pods = aws_iam_role.pods.arn, jobs = aws_iam_role.jobs.arn }
  cluster_name           = "app"
  fargate_profile_name   = each.key
  pod_execution_role_arn = each.value
  selector {
    namespace = each.key
  }
}
