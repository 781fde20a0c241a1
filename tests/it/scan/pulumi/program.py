"""A role, two policies and an App Runner service, wired as the setting `wiring` says."""

from typing import Any

import pulumi

wiring = pulumi.Config().require("wiring")


def custom(token: str, name: str, **inputs: Any) -> Any:
    return pulumi.CustomResource(token, name, {"arn": None, "name": None} | inputs)


def remote(token: str, name: str, **inputs: Any) -> Any:
    return pulumi.ComponentResource(token, name, inputs, remote=True)


statement = '{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "build.apprunner.amazonaws.com"}}'
role = custom(
    "aws:iam/role:Role", "app", assumeRolePolicy=f'{{"Statement": [{statement}]}}'
)
policies = [
    custom(
        "aws:iam/rolePolicy:RolePolicy",
        name,
        role=role.name,
        policy='{"Statement": [{"Effect": "Allow", "Action": "ecr:*", "Resource": "*"}]}',
    )
    for name in ["pull", "logs"]
]

arn = role.arn
if wiring in ("right", "bypassed", "forgotten"):
    listed = policies[:1] if wiring == "forgotten" else policies
    ready = remote(
        "iamready:index:ReadyRole",
        "ready",
        role=role,
        policies=listed,
        settle="0s",
        roleArn=None,
    )
    arn = arn if wiring == "bypassed" else ready.roleArn

if wiring == "component":
    remote("web:index:Site", "site", roleArn=arn)
else:
    custom(
        "aws:apprunner/service:Service",
        "web",
        serviceName="an-inputs-value",
        sourceConfiguration={"authenticationConfiguration": {"accessRoleArn": arn}},
    )
