name: probe-trust
description: An App Runner service whose access role the deployer may probe.
runtime: nodejs
