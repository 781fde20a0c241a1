name: witness
description: An App Runner service that waits for a witness role, however slow IAM is.
runtime: nodejs
