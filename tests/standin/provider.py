#!/usr/bin/env python3
"""A Pulumi provider whose resources stand in for pulumi-aws's, against the simulator.

Role        name, assumeRolePolicy, trigger?  ->  arn, uniqueId
RolePolicy  role, name, policy
Service     name, roleArn    An App Runner service, replaced when its role changes.
Value       input, trigger?  ->  output    Calls nothing, like Terraform's `terraform_data`.

Inputs are echoed. What follows the arrow is unknown in the preview of a create or a replace.
"""

import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import proto

Properties = dict[str, Any]

INPUTS = {
    "Role": ["name", "assumeRolePolicy", "trigger"],
    "RolePolicy": ["role", "name", "policy"],
    "Service": ["name", "roleArn"],
    "Value": ["input", "trigger"],
}
OUTPUTS = {"Role": ["arn", "uniqueId"], "Service": ["arn"], "Value": ["output"]}
UPDATED_IN_PLACE = {"assumeRolePolicy", "policy"}


def aws(service: str) -> Any:
    # Imported late, as previews and `Value` need none of it.
    import botocore.session

    region = "us-east-1" if service == "iam" else os.environ["AWS_REGION"]
    return botocore.session.Session().create_client(service, region_name=region)


def put_policy(inputs: Properties) -> None:
    aws("iam").put_role_policy(
        RoleName=inputs["role"],
        PolicyName=inputs["name"],
        PolicyDocument=inputs["policy"],
    )


def create(kind: str, inputs: Properties) -> Properties:
    if kind == "Role":
        role = aws("iam").create_role(
            RoleName=inputs["name"], AssumeRolePolicyDocument=inputs["assumeRolePolicy"]
        )["Role"]
        return {"arn": role["Arn"], "uniqueId": role["RoleId"]}
    if kind == "RolePolicy":
        put_policy(inputs)
        return {}
    if kind == "Service":
        image = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/app:1"
        source = {
            "AuthenticationConfiguration": {"AccessRoleArn": inputs["roleArn"]},
            "ImageRepository": {"ImageIdentifier": image, "ImageRepositoryType": "ECR"},
        }
        service = aws("apprunner").create_service(
            ServiceName=inputs["name"], SourceConfiguration=source
        )["Service"]
        return {"arn": service["ServiceArn"]}
    return {"output": inputs["input"]}


def update(kind: str, inputs: Properties) -> None:
    if kind == "Role":
        aws("iam").update_assume_role_policy(
            RoleName=inputs["name"], PolicyDocument=inputs["assumeRolePolicy"]
        )
    else:
        put_policy(inputs)


def delete(kind: str, state: Properties) -> None:
    if kind == "Service":
        aws("apprunner").delete_service(ServiceArn=state["arn"])
    elif kind == "Role":
        iam = aws("iam")
        for name in iam.list_role_policies(RoleName=state["name"])["PolicyNames"]:
            iam.delete_role_policy(RoleName=state["name"], PolicyName=name)
        iam.delete_role(RoleName=state["name"])
    elif kind == "RolePolicy":
        iam = aws("iam")
        try:
            iam.delete_role_policy(RoleName=state["role"], PolicyName=state["name"])
        except iam.exceptions.NoSuchEntityException:
            pass  # It went with its role.


def kind_of(request: Any) -> str:
    return str(request.urn.split("::")[-2].split(":")[-1])


def struct(properties: Properties) -> Struct:
    packed = Struct()
    packed.update(properties)
    return packed


def schema() -> str:
    def texts(names: list[str]) -> Properties:
        return {name: {"type": "string"} for name in names}

    resources = {
        f"standin:index:{kind}": {
            "inputProperties": texts(inputs),
            "properties": texts(inputs + OUTPUTS.get(kind, [])),
        }
        for kind, inputs in INPUTS.items()
    }
    return json.dumps({"name": "standin", "resources": resources})


class Provider(proto.ResourceProviderServicer):
    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return proto.PluginInfo()

    def GetSchema(self, request: Any, context: Any) -> Any:
        return proto.GetSchemaResponse(schema=schema())

    def CheckConfig(self, request: Any, context: Any) -> Any:
        return proto.CheckResponse(inputs=request.news)

    Check = CheckConfig

    def DiffConfig(self, request: Any, context: Any) -> Any:
        return proto.DiffResponse()

    def Configure(self, request: Any, context: Any) -> Any:
        return proto.ConfigureResponse(supportsPreview=True)

    def Diff(self, request: Any, context: Any) -> Any:
        olds, news = MessageToDict(request.olds), MessageToDict(request.news)
        diffs = [n for n in INPUTS[kind_of(request)] if olds.get(n) != news.get(n)]
        reply = proto.DiffResponse
        return reply(
            changes=reply.DIFF_SOME if diffs else reply.DIFF_NONE,
            diffs=diffs,
            replaces=[name for name in diffs if name not in UPDATED_IN_PLACE],
            deleteBeforeReplace=kind_of(request) != "Value",
        )

    def Create(self, request: Any, context: Any) -> Any:
        if request.preview:
            return proto.CreateResponse(properties=request.properties)
        inputs = MessageToDict(request.properties)
        state = inputs | create(kind_of(request), inputs)
        return proto.CreateResponse(id=os.urandom(8).hex(), properties=struct(state))

    def Read(self, request: Any, context: Any) -> Any:
        return proto.ReadResponse(
            id=request.id, properties=request.properties, inputs=request.inputs
        )

    def Update(self, request: Any, context: Any) -> Any:
        news = MessageToDict(request.news)
        if not request.preview:
            update(kind_of(request), news)
        state = MessageToDict(request.olds) | news
        return proto.UpdateResponse(properties=struct(state))

    def Delete(self, request: Any, context: Any) -> Any:
        delete(kind_of(request), MessageToDict(request.properties))
        return Empty()

    def Cancel(self, request: Any, context: Any) -> Any:
        return Empty()


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    server = grpc.server(ThreadPoolExecutor(max_workers=8))
    proto.add_ResourceProviderServicer_to_server(Provider(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    sys.stdout.write(f"{port}\n")
    sys.stdout.flush()
    engine = os.getppid()
    while os.getppid() == engine:
        time.sleep(0.25)


if __name__ == "__main__":
    main()
