"""The secrets in SSM: a folder for each deploy, which the function finds by `SECRETS_PATH`.

A new path makes Lambda replace every container, so a changed or removed secret takes effect with
the code. If the deploy fails, CloudFormation restores the old path, whose folder is still there.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from src.cli.deployment import SERVICE
from src.runtime import net

STANDARD_TIER_BYTES = 4096  # above this a parameter is charged for


def new_path(stage: str) -> str:
    return f"/{SERVICE}/{stage}/{datetime.now(UTC):%Y%m%dT%H%M%S}"


def write(region: str, path: str, secrets: Mapping[str, str]) -> None:
    for name, value in secrets.items():
        _ssm(region).put_parameter(
            Name=f"{path}/{name}",
            Value=value,
            Type="SecureString",
            Tier="Advanced" if len(value.encode()) > STANDARD_TIER_BYTES else "Standard",
            Overwrite=True,
        )


def delete(region: str, stage: str, older_than: str | None = None) -> None:
    """Delete the stage's folders. One newer than `older_than` may be a deploy under way."""
    reader = _ssm(region).get_paginator("get_parameters_by_path")
    pages = reader.paginate(Path=f"/{SERVICE}/{stage}", Recursive=True)
    for name in list(pages.search("Parameters[].Name")):
        if older_than is None or name < older_than:
            _ssm(region).delete_parameter(Name=name)


def _ssm(region: str) -> Any:
    return net.aws("ssm", region, timeout=10, attempts=8)  # it takes few writes a second
