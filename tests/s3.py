"""SeaweedFS on 127.0.0.1, as a real S3-compatible server."""

import json
import shutil
import uuid
from contextlib import contextmanager

import pytest
import s3fs

from bench.servers import free_port
from tests.service import started

# Each name is its access key and its secret too.
ACTIONS = {"admin": ["Admin"], "sunray": ["Read", "Write", "List"], "reader": ["Read", "List"]}
ACTIONS["team"] = []  # It may do only what a bucket's policy allows.


@contextmanager
def server(folder):
    """Gives the environment in which fsspec finds it."""
    if not (weed := shutil.which("weed")):
        pytest.skip("there is no SeaweedFS (`weed`) on PATH")
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": name}], "actions": actions}
        for name, actions in ACTIONS.items()
    ]
    (config := folder / "s3.json").write_text(json.dumps({"identities": identities}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = ports | {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": config}
    options |= {"s3.port.iceberg": 0, "master.telemetry": "false", "master.volumeSizeLimitMB": 32, "volume.max": 200}
    options |= {"master.electionTimeout": "1s", "volume.minFreeSpace": "10MiB"}
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    environment = {"AWS_ACCESS_KEY_ID": "sunray", "AWS_SECRET_ACCESS_KEY": "sunray", "AWS_DEFAULT_REGION": "us-east-1"}
    environment |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}", "AWS_EC2_METADATA_DISABLED": "true"}
    with started(command, folder, "Start Seaweed S3"):
        yield environment


def as_admin():
    return s3fs.S3FileSystem(key="admin", secret="admin")


def new_bucket():
    as_admin().mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}/sunray"
