"""`make role REPO=owner/name`: the AWS role that this repository's main branch deploys with."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from string import Template

import httpx2
from botocore.exceptions import BotoCoreError, ClientError

from scripts.build import ROOT
from src.cli.deployment import SERVICE, Identity, client, identify
from src.config import ConfigError
from src.runtime import net
from src.runtime.environment import load_settings

POLICIES = ROOT / ".github" / "aws-role"


def main(repository: str) -> None:
    try:
        identity = identify(load_settings().aws_region)
        print(identity)
        create(repository, identity)
    except (ConfigError, BotoCoreError, ClientError) as error:
        sys.exit(str(error))
    print(f"The role {SERVICE} now trusts the main branch of {repository}. Tell GitHub:")
    print(f"  gh secret set AWS_ACCOUNT_ID --repo {repository} --body {identity.account}")


def create(repository: str, identity: Identity) -> None:
    """Create the role, or bring it up to date."""
    # Strictly: a `*` here would let other people's repositories in.
    if not (found := re.fullmatch(r"([\w-]+)/([\w.-]+)", repository, re.ASCII)):
        raise ConfigError("Name the repository as GitHub spells it: make role REPO=owner/name")
    id = repository_id(repository)
    trust, rights = (
        Template((POLICIES / name).read_text()).substitute(
            ACCOUNT=identity.account, OWNER=found[1], REPO=found[2], REPO_ID=id
        )
        for name in ("trust-policy.json", "role-policy.json")
    )
    iam = client("iam", identity.region)
    with contextlib.suppress(iam.exceptions.EntityAlreadyExistsException):
        iam.create_open_id_connect_provider(
            Url="https://token.actions.githubusercontent.com", ClientIDList=["sts.amazonaws.com"]
        )
    try:
        iam.create_role(RoleName=SERVICE, AssumeRolePolicyDocument=trust)
    except iam.exceptions.EntityAlreadyExistsException:
        iam.update_assume_role_policy(RoleName=SERVICE, PolicyDocument=trust)
    iam.put_role_policy(RoleName=SERVICE, PolicyName="deploy", PolicyDocument=rights)


def repository_id(repository: str) -> str:
    """Anyone can register a name that its owner has given up. An id is never used again."""
    id = os.environ.get("REPO_ID", "").strip()
    if not id and shutil.which("gh"):  # which can also see private repositories
        command = ["gh", "api", f"repos/{repository}", "--jq", ".id"]
        id = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    elif not id:
        with contextlib.suppress(httpx2.HTTPError):
            answer = net.http().get(f"https://api.github.com/repos/{repository}", timeout=10)
            id = str(answer.raise_for_status().json()["id"])
    if not re.fullmatch(r"[0-9]+", id):
        raise ConfigError(
            f"The id of {repository} is not known. Check the name, and sign in with "
            "`gh auth login` or add REPO_ID= with the number that GitHub's API gives as `id`."
        )
    return id


if __name__ == "__main__":
    main("".join(sys.argv[1:]))
