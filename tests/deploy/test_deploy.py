"""osls, from `make deploy` to `remove`, against a loopback account; and the linters."""

import contextlib
import fnmatch
import json
from functools import partial
from string import Template

import pytest

from scripts.build import ROOT
from scripts.role import POLICIES
from src.sandbox.protocol import Limits
from src.sandbox.remote import FUNCTION_SECONDS
from tests.deploy.account import REQUEST_URL, Account
from tests.deploy.checkout import REQUIRED, copy_checkout, run
from tests.stack.aws import ACCOUNT, FUNCTION, NAME
from tests.stack.fleet import Fleet
from tests.stack.models import Say
from tests.stack.sandbox import FUNCTION as SANDBOX
from tests.stack.slack import Slack
from tests.stack.slack.apps import Apps
from tests.stack.world import World

pytestmark = pytest.mark.slow
OSLS, LINTERS = ROOT / "node_modules/.bin/osls", ROOT / ".venv/linters/bin"
TEMPLATE = ".serverless/cloudformation-template-update-stack.json"
RIGHTS = json.loads(
    Template((POLICIES / "role-policy.json").read_text()).substitute(ACCOUNT=ACCOUNT)
)


def lint(template):
    # W3005 is about a `DependsOn` that osls writes.
    run(LINTERS / "cfn-lint", "--ignore-checks", "W3005", "--template", template)


def function_of(template):
    return template["Resources"]["BotLambdaFunction"]["Properties"]


def environment_of(account):
    return function_of(account.template)["Environment"]["Variables"]


def assert_shut_in(template):
    """The sandbox has no way out, no right, no log, and no container for two conversations."""
    resources = {name: each["Properties"] for name, each in template["Resources"].items()}
    kinds = {each["Type"].split("::", 1)[1] for each in template["Resources"].values()}
    assert kinds == {
        *("S3::Bucket", "S3::BucketPolicy", "Lambda::Function", "IAM::Role"),
        *("EC2::VPC", "EC2::Subnet", "EC2::SecurityGroup"),
    }
    function = resources["SandboxLambdaFunction"]
    assert (function["FunctionName"], function["Timeout"]) == (SANDBOX, FUNCTION_SECONDS)
    assert function["TenancyConfig"] == {"TenantIsolationMode": "PER_TENANT"}
    assert function["VpcConfig"]["SecurityGroupIds"] == [{"Ref": "SecurityGroup"}]
    assert function["MemorySize"] << 20 > Limits().memory and "Environment" not in function
    assert resources["Vpc"]["EnableDnsSupport"] is False
    assert [r["CidrIp"] for r in resources["SecurityGroup"]["SecurityGroupEgress"]] == [
        "127.0.0.1/32"
    ]
    [policy] = resources["Role"]["Policies"]
    allowed, denied = policy["PolicyDocument"]["Statement"]
    assert all(action.startswith("ec2:") for action in allowed["Action"])
    assert (denied["Effect"], denied["Action"], denied["Resource"]) == ("Deny", "*", "*")
    assert "ManagedPolicyArns" not in resources["Role"]
    [roles] = (each["Resource"] for each in RIGHTS["Statement"] if each["Sid"] == "FunctionRole")
    assert fnmatch.fnmatch(resources["Role"]["RoleName"], roles.rpartition("/")[2])


def current_secrets(account):
    path = environment_of(account)["SECRETS_PATH"]
    return {name.removeprefix(f"{path}/"): value for name, value in account.secrets.items()}


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """With the packages in uv's cache, a deploy needs nothing but the stand-ins."""
    run("make", "build", cwd=copy_checkout(tmp_path_factory.mktemp("cached") / "checkout"))


def offline(internet, account, folder):
    return {
        **dict.fromkeys(["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"], ""),
        "all_proxy": internet.environment["HTTPS_PROXY"],
        "SSL_CERT_FILE": internet.environment["SSL_CERT_FILE"],
        **account.log_in(folder),
        "AWS_PROFILE": "login",
        "UV_OFFLINE": "1",
        "AWS_ENDPOINT_URL": account.endpoint,
    }


def serve_function(account, exchange):
    """A new container, with only what the deploy gave it: its environment and its secrets."""
    variables = account.functions[FUNCTION]["Environment"]["Variables"] | {
        **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "testing"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": account.endpoint,
    }
    with contextlib.closing(Fleet(variables)) as fleet:
        answer = fleet.run({"body": exchange.body.decode(), "headers": dict(exchange.headers)})
    exchange.respond(answer["body"], answer["statusCode"])


def test_make_setup_goes_on_after_a_failed_deploy(internet, cached, checkout, tmp_path):
    with World(internet) as world:
        account, apps = Account(internet), Apps(internet, world.slack)
        world.models.script = lambda prompt: Say(calls=[("ping", {})])
        internet.hosts["api.example.com"] = partial(serve_function, account)
        loopback = offline(internet, account, tmp_path) | {"DISABLED_TOOLS": "python_exec"}

        def setup(*answers, fails=False):
            typed = "".join(f"{answer}\n" for answer in answers)
            return run("make", "setup", cwd=checkout, fails=fails, typed=typed, **loopback)

        account.refusals = {NAME: "The table already exists."}
        printed = setup("y", "", "sk-stand-in-key", Apps.TOKEN, Slack.TOKEN, fails=True)
        assert "The table already exists." in printed and "run this again" in printed
        assert REQUEST_URL not in json.dumps(apps.manifest)

        account.refusals = {}
        printed = setup("y", Apps.TOKEN)
        assert "accepts a signed request" in printed and "NodeVersionSupportWarning" not in printed
        assert REQUEST_URL in json.dumps(apps.manifest) and apps.calls.count("create") == 1
        assert current_secrets(account) == {
            "OPENAI_API_KEY": "sk-stand-in-key",
            "SLACK_BOT_TOKEN": Slack.TOKEN,
            "SLACK_SIGNING_SECRET": Apps.SIGNING_SECRET,
        }


def test_the_stacks_and_their_secrets_through_their_life(internet, cached, checkout, tmp_path):
    account = Account(internet)

    Slack(internet)
    loopback = offline(internet, account, tmp_path)

    def deploy(secrets, fails=False):
        (checkout / ".env.local").write_text("".join(f"{k}={v}\n" for k, v in secrets.items()))
        return run("make", "deploy", cwd=checkout, fails=fails, **loopback)

    assert "Slack refused SLACK_BOT_TOKEN" in deploy(REQUIRED, fails=True)
    assert account.calls == ["sts:GetCallerIdentity"]

    required = REQUIRED | {"SLACK_BOT_TOKEN": Slack.TOKEN}
    first = required | {"TAVILY_API_KEY": "tvly-kept-secret"}
    printed = deploy(first)
    assert f"AWS account {ACCOUNT}" in printed
    assert f"Request URL: {REQUEST_URL}" in printed
    assert account.keys == {"oflogin"}
    assert current_secrets(account) == first
    assert account.secrets_at_update == account.secrets
    assert function_of(account.template)["FunctionName"] == FUNCTION
    written = [path.read_text() for path in (checkout / ".serverless").glob("*.json")]
    assert not [
        text for text in [printed, *written] if "kept-secret" in text or Slack.TOKEN in text
    ]
    reader = account.template["Resources"]["BotEventSourceMappingSQSFailureQueue"]["Properties"]
    [wanted] = (json.loads(each["Pattern"]) for each in reader["FilterCriteria"]["Filters"])
    assert wanted["body"]["requestPayload"]["tick"] == [{"exists": False}]
    assert "bedrock" not in json.dumps(account.template)
    assert "xray" not in json.dumps(account.template)
    lint(checkout / TEMPLATE)
    assert environment_of(account)["SANDBOX_FUNCTION_NAME"] == SANDBOX
    assert environment_of(account)["PUBLIC_URL"] == {"Fn::GetAtt": ["HttpApi", "ApiEndpoint"]}
    assert '"GET /oauth/{page+}"' in json.dumps(account.template)
    assert_shut_in(account.templates[SANDBOX])
    lint(checkout / "sandbox-stack" / TEMPLATE)

    second = required | {"OPENAI_API_KEY": "sk-changed"}
    account.refusals = {NAME: "Refused."}
    assert SANDBOX not in deploy(second | {"DISABLED_TOOLS": "python_exec"}, fails=True)
    assert current_secrets(account).items() >= first.items()

    account.refusals = {SANDBOX: "The maximum number of VPCs has been reached."}
    printed = deploy(second)
    assert current_secrets(account) == second
    assert "SANDBOX_FUNCTION_NAME" not in environment_of(account)
    for words in ("without python_exec", "maximum number of VPCs", "Service Quotas"):
        assert words in printed

    account.refusals = {}
    run(OSLS, "remove", cwd=checkout, AWS_ENDPOINT_URL=account.endpoint)
    assert (account.templates, account.secrets) == ({}, {})

    actions = (statement["Action"] for statement in RIGHTS["Statement"])
    allowed = [a for each in actions for a in ([each] if isinstance(each, str) else each)]
    for call in set(account.calls) - {"sts:GetCallerIdentity"}:  # which needs no right
        assert any(fnmatch.fnmatch(call, each) for each in allowed), call


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["make", "deploy"], "Set SLACK_BOT_TOKEN"),
        ([OSLS, "deploy"], "Set SLACK_BOT_TOKEN"),
        ([OSLS, "deploy", "function", "-f", "bot"], "make deploy"),
        ([OSLS, "rollback", "-t", "1"], "make deploy"),
    ],
)
def test_a_deploy_that_would_break_the_bot_changes_nothing(internet, checkout, command, said):
    account = Account(internet)
    assert said in run(*command, cwd=checkout, fails=True, AWS_ENDPOINT_URL=account.endpoint)
    assert set(account.calls) <= {"sts:GetCallerIdentity"}


def test_another_programs_table_is_not_deployed_away(internet, checkout):
    account = Account(internet)
    account.pretend_deployed()
    account.tables[NAME], account.calls = "ConversationTable", []
    variables = REQUIRED | {"AWS_ENDPOINT_URL": account.endpoint, "USE_EXISTING_TABLE": "true"}
    assert "Set STAGE" in run(OSLS, "deploy", cwd=checkout, fails=True, **variables)
    elsewhere = variables | {"DEPLOY_ACCOUNT": "999999999999"}
    assert "not 999999999999" in run(OSLS, "deploy", cwd=checkout, fails=True, **elsewhere)
    assert all(":Describe" in call or ":Get" in call for call in account.calls)


def test_the_template_with_every_option(checkout):
    settings = {
        "LLM_PROVIDER": "bedrock",
        "IMAGE_PROVIDER": "bedrock",
        "KNOWLEDGE_BASE_ID": "KB12345678",
        "ALLOWED_CHANNEL_MESSAGE": "${env:OPENAI_API_KEY} stays text",
        "ARCH": "x86_64",
        "MEMORY_MB": "2048",
        "LOG_RETENTION_DAYS": "7",
        "XRAY": "true",
        "ALARM_EMAIL": "ops@example.com",
        "USE_EXISTING_TABLE": "true",
    }
    where = ["--stage", "production", "--region", "ap-northeast-2"]
    run(OSLS, "package", *where, cwd=checkout, **REQUIRED, **settings)

    lint(checkout / TEMPLATE)
    template = json.loads((checkout / TEMPLATE).read_text())
    function, resources = function_of(template), template["Resources"]
    assert (function["Architectures"], function["MemorySize"]) == (["x86_64"], 2048)
    assert function["TracingConfig"] == {"Mode": "Active"}
    assert function["Environment"]["Variables"]["ALLOWED_CHANNEL_MESSAGE"].startswith("${env:")
    assert resources["BotLogGroup"]["Properties"]["RetentionInDays"] == 7
    assert {name: each["Default"] for name, each in template["Parameters"].items()} == {
        "TableName": "lambda-slack-bot-production",
        "UseExistingTable": "true",
        "AlarmEmail": "ops@example.com",
    }
    assert "bedrock:ap-northeast-2:" in json.dumps(resources["IamRoleLambdaExecution"])


def test_the_deploy_roles_rights_exist(tmp_path):
    policy = {"Type": "AWS::IAM::ManagedPolicy", "Properties": {"PolicyDocument": RIGHTS}}
    (tmp_path / "role.json").write_text(json.dumps({"Resources": {"Rights": policy}}))
    lint(tmp_path / "role.json")


def test_the_workflows_pass_their_linters():
    run("actionlint", *(ROOT / ".github/workflows").glob("*.yml"))
    run(LINTERS / "zizmor", "--offline", "--config", ".github/zizmor.yml", ".github/workflows")
