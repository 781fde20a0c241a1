"""Prints whom botocore asks as, and where, in each environment of a JSON file."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import botocore.config
import botocore.loaders
import botocore.session

LOADER = botocore.loaders.create_loader()
ONE_TRY = botocore.config.Config(retries={"total_max_attempts": 1}, read_timeout=30)


def ask(variables: dict[str, list[int]]) -> dict[str, str]:
    os.environ.clear()
    os.environb.update({name.encode(): bytes(v) for name, v in variables.items()})
    os.chdir(os.environ["PWD"])
    answer: dict[str, str] = {}

    def note(request: Any, **_: Any) -> None:
        answer["url"] = request.url
        answer["region"] = request.headers["Authorization"].decode().split("/")[2]

    try:
        session = botocore.session.Session()
        session.register_component("data_loader", LOADER)
        region = session.get_config_variable("region") or "us-east-1"
        sts = session.create_client("sts", region, config=ONE_TRY)
        sts.meta.events.register("before-send.sts.GetCallerIdentity", note)
        answer["caller"] = sts.get_caller_identity()["Arn"]
    except Exception as error:  # noqa: BLE001 - any failure is botocore's refusal
        return {"error": ascii(error)}
    return answer


print(json.dumps([ask(form) for form in json.loads(Path(sys.argv[1]).read_text())]))
