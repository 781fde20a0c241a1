#!/usr/bin/env python3
"""A provider of one remote component, which makes a service with the role that it is given."""

import sys
from typing import Any

import pulumi
from pulumi import provider


class Sites(provider.Provider):
    def construct(
        self, name: str, resource_type: str, inputs: Any, options: Any = None
    ) -> provider.ConstructResult:
        site = pulumi.ComponentResource(resource_type, name, None, options)
        source = {"authenticationConfiguration": {"accessRoleArn": inputs["roleArn"]}}
        pulumi.CustomResource(
            "aws:apprunner/service:Service",
            "inner",
            {"serviceName": "inner", "sourceConfiguration": source},
            pulumi.ResourceOptions(parent=site),
        )
        return provider.ConstructResult(site.urn, {})


provider.main(Sites("0.0.1"), sys.argv[1:])
