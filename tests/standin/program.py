"""Runs the resources of a Pulumi YAML program, for the Pulumi that is too old for its host."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import pulumi

RESOURCES = json.loads(Path("program.json").read_text())["resources"]
OUTPUTS = ["output", "arn", "uniqueId", "roleName"]


def resolve(value: Any) -> Any:
    if isinstance(value, list):
        return [resolve(item) for item in value]
    if isinstance(value, dict) and "fn::secret" in value:
        return pulumi.Output.secret(resolve(value["fn::secret"]))
    if isinstance(value, dict):
        return {key: resolve(item) for key, item in value.items()}
    if not isinstance(value, str) or "${" not in value:
        return value
    parts = re.split(r"\$\{(\w+\.\w+)\}", value)
    parts[1::2] = [output(*reference.split(".")) for reference in parts[1::2]]
    return pulumi.Output.concat(*parts)


def output(name: str, attribute: str) -> Any:
    return getattr(resource(name), attribute)


@cache
def resource(name: str) -> pulumi.Resource:
    declared = RESOURCES[name]
    properties, options = resolve(declared["properties"]), declared.get("options", {})
    if declared["type"].startswith("pulumi:providers:"):
        # As a generated SDK does, it sends settings that are not strings as JSON.
        settings = {
            key: pulumi.Output.from_input(value).apply(
                lambda value: value if isinstance(value, str) else json.dumps(value)
            )
            for key, value in properties.items()
        }
        return pulumi.ProviderResource(declared["type"].split(":")[-1], name, settings)
    chosen = pulumi.ResourceOptions()
    if "provider" in options:
        provider = resource(options["provider"].strip("${}"))
        assert isinstance(provider, pulumi.ProviderResource)
        chosen.provider = provider
    if "customTimeouts" in options:
        chosen.custom_timeouts = pulumi.CustomTimeouts(**options["customTimeouts"])
    token = declared["type"].replace(":", ":index:")
    return pulumi.CustomResource(
        token, name, dict.fromkeys(OUTPUTS) | properties, chosen
    )


for each in RESOURCES:
    resource(each)
