"""Waits for a role that another stack or tool has just made."""

import pulumi
import pulumi_iamready as iamready

config = pulumi.Config()

ready = iamready.RoleReadiness(
    "ready",
    role_arn=config.require("roleArn"),
    role_unique_id=config.require("roleUniqueId"),
    trusted_services=["ecs-tasks.amazonaws.com"],
)

# Give consumers this ARN, so that they depend on the gate.
pulumi.export("readyRoleArn", ready.role_arn)
pulumi.export("evidence", ready.evidence)
