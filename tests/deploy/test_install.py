"""Each way to install the command gives one that answers, outside the checkout."""

import sys

import pytest

from tests.deploy.checkout import run
from tests.stack.models import Models, Say

pytestmark = pytest.mark.slow
UV = (sys.executable, "-m", "uv")


def source_of(checkout, kind):
    if kind == "git":
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
            run("git", *command, cwd=checkout)
        return f"lambda-slack-bot @ git+{checkout.as_uri()}"
    run(*UV, "build", f"--{kind}", cwd=checkout)
    [built] = (checkout / "dist").glob("lambda_slack_bot-*")
    return built


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_installed_command_answers(internet, checkout, tmp_path, kind):
    for shared in (".venv", "node_modules"):
        (checkout / shared).unlink()
    source, installed = source_of(checkout, kind), tmp_path / "installed"
    run(*UV, "venv", "-p", sys.executable, installed)
    run(*UV, "pip", "install", "-p", installed, "-c", "requirements.txt", source, cwd=checkout)
    checkout.rename(tmp_path / "gone")
    call = Say(calls=[("python_exec", {"code": "print(6 * 7000)"})])
    Models(internet).script = lambda prompt: Say(prompt.results[0]) if prompt.results else call

    settings = {"OPENAI_API_KEY": "sk-stand-in", "HOME": str(tmp_path), "XDG_DATA_HOME": ""}
    proxy = {name.lower(): v for name, v in internet.environment.items() if "PROXY" in name}
    ask = [installed / "bin/lambda-slack-bot", "ask", "--quiet-steps", "Multiply."]
    assert run(*ask, cwd=tmp_path, **internet.environment, **proxy, **settings).strip() == "42000"
