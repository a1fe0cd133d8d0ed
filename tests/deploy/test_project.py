"""The files that describe the project agree with its code."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from scripts.build import ROOT, unimported_packages
from scripts.generate import generated
from scripts.options import Options, parse_options
from src.runtime.environment import load_settings, parse_settings
from tests.deploy.checkout import read_yaml, run
from tests.stack.aws import DynamoDB


def test_the_lists_of_settings_are_up_to_date():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text("utf-8") != text]
    assert not stale, "run `make generate`"


def test_the_example_changes_nothing_as_it_is_or_uncommented():
    shutil.copy(ROOT / ".env.example", ".env.local")
    assert load_settings() == parse_settings({})
    lines = dict(re.findall(r"(?m)^(?:# )?([A-Z_]+)=(.*)$", Path(".env.local").read_text()))
    assert parse_settings(lines) == parse_settings({})
    assert parse_options(lines) == Options()


def test_the_pins_satisfy_pyproject_and_hold_no_address():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    groups = {f"requirements-{name}.txt": v for name, v in project["dependency-groups"].items()}
    for name, declared in {
        "requirements.txt": project["project"]["dependencies"],
        **groups,
    }.items():
        text = (ROOT / name).read_text()
        pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", text)
        for wanted in map(Requirement, declared):
            versions = [version for package, version in pins if package == wanted.name]
            assert list(wanted.specifier.filter(versions)), f"{wanted}: run `make pin`"
        assert "://" not in text
    assert '"resolved"' not in (ROOT / "package-lock.json").read_text()


def test_the_bundle_keeps_a_package_that_an_added_tool_imports():
    assert unimported_packages("def tool():\n    import boto3\n    from pptx import x") == ["docx"]


def test_the_deployed_table_is_the_one_that_the_tests_use(internet):
    deployed = read_yaml("serverless.yml")["resources"]["Resources"]["Table"]["Properties"]
    tested = DynamoDB(internet).call("DescribeTable")["Table"]
    for part in ("KeySchema", "AttributeDefinitions"):
        assert deployed[part] == tested[part]
    assert deployed["GlobalSecondaryIndexes"] == [
        {part: index[part] for part in ("IndexName", "KeySchema", "Projection")}
        for index in tested["GlobalSecondaryIndexes"]
    ]


def test_a_failure_record_outlasts_its_reader_and_is_not_delivered_for_ever():
    service = read_yaml("serverless.yml")
    queue = service["resources"]["Resources"]["FailureQueue"]["Properties"]
    hidden, tries = int(queue["VisibilityTimeout"]), int(queue["RedrivePolicy"]["maxReceiveCount"])
    assert hidden >= int(service["functions"]["bot"]["timeout"])
    assert hidden * tries < int(queue["MessageRetentionPeriod"])


def test_pull_requests_get_no_secret_and_no_deploy():
    deploy = read_yaml(".github/workflows/push-main.yml")
    assert deploy["on"] == {"push": {"branches": ["main"]}, "workflow_dispatch": ""}
    assert deploy["jobs"]["deploy"]["needs"] == "test"
    assert "secrets" not in deploy["jobs"]["test"]
    tests = (ROOT / ".github/workflows/test.yml").read_text()
    assert not re.search("secrets|id-token|pull_request_target", tests)


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
@pytest.mark.parametrize(
    "question",
    ["", "--help", 'it\'s "$HOME" `touch x` $(shell touch x) ${y} $ \\ # * ; 안녕\nnext line'],
)
def test_make_chat_passes_the_question_as_text(tmp_path, question):
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf "<%s>" "$@"\n')
    python.chmod(0o755)
    make = ["make", "-f", ROOT / "Makefile", "-o", ".venv/.runtime", "chat", f"Q={question}"]

    assert run(*make, cwd=tmp_path) == "<localtest.py>" + (question and f"<--><{question}>")
    assert not (tmp_path / "x").exists()
