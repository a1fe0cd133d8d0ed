"""`make role REPO=owner/name`: the AWS role that this repository's main branch deploys with."""

import contextlib
import re
import sys
from string import Template

from botocore.exceptions import BotoCoreError, ClientError

from scripts.build import ROOT
from scripts.plan import SERVICE
from src.config import ConfigError
from src.runtime import net
from src.runtime.environment import load_settings

POLICIES = ROOT / ".github" / "aws-role"


def main(repository: str) -> None:
    try:
        account = create(repository, load_settings().aws_region)
    except (ConfigError, BotoCoreError, ClientError) as error:
        sys.exit(str(error))
    print(f"The role {SERVICE} now trusts the main branch of {repository}. Tell GitHub:")
    print(f"  gh secret set AWS_ACCOUNT_ID --repo {repository} --body {account}")


def create(repository: str, region: str) -> str:
    """Create the role, or bring it up to date. Returns the account's id."""
    # Strictly: a `*` here would let other people's repositories in.
    if not (found := re.fullmatch(r"([\w-]+)/([\w.-]+)", repository, re.ASCII)):
        raise ConfigError("Name the repository as GitHub spells it: make role REPO=owner/name")
    account: str = net.aws("sts", region, timeout=10, attempts=3).get_caller_identity()["Account"]
    trust, rights = (
        Template((POLICIES / name).read_text()).substitute(
            ACCOUNT=account, OWNER=found[1], REPO=found[2]
        )
        for name in ("trust-policy.json", "role-policy.json")
    )
    iam = net.aws("iam", region, timeout=10, attempts=3)
    with contextlib.suppress(iam.exceptions.EntityAlreadyExistsException):
        iam.create_open_id_connect_provider(
            Url="https://token.actions.githubusercontent.com", ClientIDList=["sts.amazonaws.com"]
        )
    try:
        iam.create_role(RoleName=SERVICE, AssumeRolePolicyDocument=trust)
    except iam.exceptions.EntityAlreadyExistsException:
        iam.update_assume_role_policy(RoleName=SERVICE, PolicyDocument=trust)
    iam.put_role_policy(RoleName=SERVICE, PolicyName="deploy", PolicyDocument=rights)
    return account


if __name__ == "__main__":
    main("".join(sys.argv[1:]))
