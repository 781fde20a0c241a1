"""Waits for a role that another stack or tool has just made."""

import pulumi
import pulumi_iamready as iamready

config = pulumi.Config()

ready = iamready.ReadyRole(
    "ready",
    role={"arn": config.require("roleArn"), "uniqueId": config.require("roleUniqueId")},
    trusted_services=["ecs-tasks.amazonaws.com"],
)

# Give consumers this ARN, so that they depend on the gate.
pulumi.export("readyRoleArn", ready.role_arn)
pulumi.export("evidence", ready.evidence)
