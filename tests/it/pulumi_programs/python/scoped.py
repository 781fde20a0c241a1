"""A role and its gate, with the default AWS provider or with one for the profile `scoped`.

It runs through the Automation API. Its argument is the stack's configuration, as JSON.
"""

import json
import sys
from typing import Any

import pulumi_iamready as iamready

import pulumi
from pulumi import automation

TRUST = {"Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}


def allowing(statement: dict[str, Any]) -> str:
    return json.dumps({"Statement": {"Effect": "Allow", **statement}})


def program() -> None:
    provider = None
    if profile := pulumi.Config().get("scoped"):
        settings = {"profile": profile, "region": "ap-south-1"}
        provider = pulumi.ProviderResource("aws", "scoped", settings)
    options = pulumi.ResourceOptions(provider=provider)
    inputs = {"name": profile or "app", "assumeRolePolicy": allowing(TRUST)}
    role = pulumi.CustomResource("aws:iam/role:Role", "role", inputs, options)
    policy = allowing({"Action": "ecr:*", "Resource": "*"})
    inputs = {"role": vars(role)["name"], "name": "pull", "policy": policy}
    pull = pulumi.CustomResource(
        "aws:iam/rolePolicy:RolePolicy", "pull", inputs, options
    )
    iamready.ReadyRole(
        "ready",
        role=role,
        policies=[pull],
        settle="0s",
        opts=pulumi.ResourceOptions(providers=[provider] if provider else None),
    )


stack = automation.create_or_select_stack(
    "test", "stack", program, opts=automation.LocalWorkspaceOptions(work_dir=".")
)
for key, value in json.loads(sys.argv[1]).items():
    stack.set_config(key, automation.ConfigValue(value))
stack.up(on_output=print)
