variable "a" {}

resource "terraform_data" "of_a" { input = var.a }

output "id" { value = terraform_data.of_a.id }
output "constant" { value = 1 }
