"""The function may make the AWS calls in its code, and no others. Likewise GitHub's role."""

import ast
import fnmatch
import json

import botocore.session
import pytest
from botocore import xform_name

from scripts import role
from scripts.build import ROOT, named_services
from scripts.plan import bedrock_rights
from src.cli.deployment import Identity, identify
from src.config import ConfigError
from src.runtime.environment import parse_settings
from tests.deploy.account import Account
from tests.deploy.checkout import read_yaml
from tests.stack.aws import ACCOUNT, REGION

# Where IAM's name for a right is not the operation's.
RIGHTS = {
    "lambda:Invoke": "lambda:InvokeFunction",
    "bedrock:ConverseStream": "bedrock:InvokeModelWithResponseStream",
}
ON_LAMBDA = {
    path: path.read_text("utf-8")
    for path in [ROOT / "app.py", *(ROOT / "src").rglob("*.py")]
    if ROOT / "src" / "cli" not in path.parents
}


def calls_in(code):
    """In a module that makes a client: each attribute or string that names one of its calls."""
    nodes = list(ast.walk(ast.parse(code)))
    words = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    words |= {node.value for node in nodes if isinstance(node, ast.Constant)}
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("net.aws"):
            service = ast.literal_eval(node.args[0])
            assert service in named_services(), "the bundle would lack its data"
            model = botocore.session.get_session().get_service_model(service)
            for name in model.operation_names:
                if xform_name(name) in words:
                    yield f"{model.signing_name}:{name}"


def granted(**settings):
    """Each Bedrock right, and where it holds."""
    return {
        action: [each["Fn::Sub"].split(":bedrock:")[1] for each in s["Resource"] if each != "*"]
        for s in bedrock_rights(parse_settings(settings))
        for action in s["Action"]
    }


def test_the_policy_is_the_calls_that_the_code_makes():
    calls = {call for code in ON_LAMBDA.values() if "aws(" in code for call in calls_in(code)}
    always = read_yaml("serverless.yml")["provider"]["iam"]["role"]["statements"]
    bedrock = granted(LLM_PROVIDER="bedrock", IMAGE_PROVIDER="bedrock", KNOWLEDGE_BASE_ID="KB1")

    assert {RIGHTS.get(call, call) for call in calls} == {
        *(action for statement in always for action in statement["Action"]),
        *bedrock,
    }
    unbounded = [each["Action"] for each in always if not each["Resource"].startswith("arn:")]
    assert unbounded == [["lambda:GetAccountSettings"]]  # IAM knows no resource for it


def test_there_are_no_bedrock_rights_without_bedrock():
    assert granted(OPENAI_API_KEY="k", LLM_FALLBACK="xai:grok", BEDROCK_REGION="eu-west-1") == {}


@pytest.mark.parametrize(
    "settings",
    [
        {"LLM_PROVIDER": "bedrock", "LLM_MODEL": "us.amazon.nova-2-lite-v1:0"},
        {"LLM_FALLBACK": "bedrock:us.amazon.nova-2-lite-v1:0"},
        {"ALLOWED_MODELS": "gpt-x, bedrock:us.amazon.nova-2-lite-v1:0"},
    ],
)
def test_a_profile_brings_its_model_in_every_region(settings):
    assert granted(**settings, BEDROCK_REGION="us-west-2") == {
        "bedrock:InvokeModelWithResponseStream": [
            "us-west-2:${AWS::AccountId}:project/*",
            "us-west-2:${AWS::AccountId}:inference-profile/us.amazon.nova-2-lite-v1:0",
            "*::foundation-model/amazon.nova-2-lite-v1:0",
        ],
        "bedrock:ListFoundationModels": [],
        "bedrock:ListInferenceProfiles": [],
    }


@pytest.mark.parametrize("model", ["stability.sd3-5-large-v1:0", "deepseek.v3.2", "zai.glm-4.7"])
def test_a_plain_model_is_no_profile(model):
    assert granted(IMAGE_PROVIDER="bedrock", IMAGE_MODEL=model) == {
        "bedrock:InvokeModel": [
            "us-west-2:${AWS::AccountId}:project/*",
            f"*::foundation-model/{model}",
        ]
    }


def test_the_default_picture_model_brings_its_possible_successors():
    rights = granted(IMAGE_PROVIDER="bedrock")
    assert rights.keys() == {"bedrock:InvokeModel", "bedrock:ListFoundationModels"}
    for model, allowed in {"core-v1:1": True, "ultra-v2:0": True, "inpaint-v1:0": False}.items():
        arn = f"us-west-2::foundation-model/stability.stable-image-{model}"
        assert any(fnmatch.fnmatch(arn, each) for each in rights["bedrock:InvokeModel"]) == allowed


def test_a_knowledge_base_brings_only_its_own_search():
    assert granted(KNOWLEDGE_BASE_ID="KB1", AWS_REGION="ap-northeast-2") == {
        "bedrock:Retrieve": ["ap-northeast-2:${AWS::AccountId}:knowledge-base/KB1"]
    }


def test_the_deploy_role_trusts_one_repositorys_main_branch(internet, monkeypatch):
    iam = Account(internet).client("iam")
    monkeypatch.setenv("PATH", "")  # without `gh`
    ids = {"/repos/first/bot": 1, "/repos/Example/slack.bot": 34}
    internet.hosts["api.github.com"] = lambda exchange: exchange.respond(
        {"id": ids.get(exchange.route)}, 200 if exchange.route in ids else 404
    )
    role.create("first/bot", identify(REGION))
    role.create("Example/slack.bot", identify(REGION))  # a second run updates
    with pytest.raises(ConfigError, match="REPO_ID="):
        role.create("Example/private", identify(REGION))
    monkeypatch.setenv("REPO_ID", "56")
    assert role.repository_id("Example/private") == "56"

    [trust] = iam.get_role(RoleName="lambda-slack-bot")["Role"]["AssumeRolePolicyDocument"][
        "Statement"
    ]
    [provider] = iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    assert trust["Principal"] == {"Federated": provider["Arn"]}
    # Whoever registers the name after its owner has another id.
    claim = "token.actions.githubusercontent.com:repository_id"
    assert trust["Condition"]["StringEquals"][claim] == "34"
    [patterns] = trust["Condition"]["StringLike"].values()
    for subject, trusted in {
        "Example/slack.bot:ref:refs/heads/main": True,
        "Example@12/slack.bot@34:ref:refs/heads/main": True,
        "Example/slack.bot:pull_request": False,
        "Example@12/slack.bot@34:ref:refs/heads/main2": False,
        "Example2@12/slack.bot@34:ref:refs/heads/main": False,
        "first/bot:ref:refs/heads/main": False,
    }.items():
        assert any(fnmatch.fnmatchcase(f"repo:{subject}", each) for each in patterns) == trusted
    rights = iam.get_role_policy(RoleName="lambda-slack-bot", PolicyName="deploy")
    assert "${" not in json.dumps(rights["PolicyDocument"])


@pytest.mark.parametrize("repository", ["", "bot", "example/*", "https://github.com/a/b"])
def test_the_role_needs_one_repository(repository):
    with pytest.raises(ConfigError, match="REPO=owner/name"):
        role.create(repository, Identity(ACCOUNT, "", REGION))
