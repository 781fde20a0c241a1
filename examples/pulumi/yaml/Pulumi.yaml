name: gate
description: Waits for a role that another stack or tool has just made.
runtime: yaml

config:
  roleArn: { type: string }
  roleUniqueId: { type: string }

resources:
  ready:
    type: iamready:ReadyRole
    properties:
      role:
        arn: ${roleArn}
        uniqueId: ${roleUniqueId}
      trustedServices: [ecs-tasks.amazonaws.com]

outputs:
  # Give consumers this ARN, so that they depend on the gate.
  readyRoleArn: ${ready.roleArn}
  evidence: ${ready.evidence}
