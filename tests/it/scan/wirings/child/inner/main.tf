data "aws_region" "inherited" {}
