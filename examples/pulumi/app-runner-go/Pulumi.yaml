name: app-runner
description: An App Runner service that waits for its ECR access role.
runtime: go
