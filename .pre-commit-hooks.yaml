- id: iamready-scan
  name: iamready scan
  description: Finds races between IAM roles and what uses them. Its first run builds iamready with Cargo.
  entry: modules/pre-commit/scan.sh
  language: unsupported_script
  minimum_pre_commit_version: 4.4.0
  files: \.(tf|tofu|hcl)(\.json)?$
  # A race spans files and modules, so the whole folder is scanned.
  pass_filenames: false

- id: iamready-scan-system
  name: iamready scan
  description: The same, with the iamready that is on the PATH.
  entry: iamready scan
  language: unsupported
  minimum_pre_commit_version: 4.4.0
  files: \.(tf|tofu|hcl)(\.json)?$
  pass_filenames: false
