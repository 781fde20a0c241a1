iamready = {
  source = "local.invalid/iamready/iamready"
}
