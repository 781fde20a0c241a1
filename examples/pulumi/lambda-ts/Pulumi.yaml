name: lambda
description: A Lambda function that waits for its role and its log policy.
runtime: nodejs
