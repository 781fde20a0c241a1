resource "terraform_data" "overridden" { input = terraform_data.c.id }
