# Needs Python 3.11 or later; each target installs what it uses into .venv.
# `setup`, `deploy` and `check` also need Node.js, and `check` needs actionlint.

PYTHON ?= python3
BIN := .venv/bin
CLI := $(BIN)/python -c 'from app import main; main()'
RUNTIME := .venv/.runtime
DEV := .venv/.dev
LINTERS := .venv/linters/.installed
OSLS := node_modules/.package-lock.json
COMPILE := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pin" $(if $(UPGRADE),--upgrade)

# The question reaches the shell as a variable, so neither make nor the shell interprets it.
unexport Q
MAKEOVERRIDES :=
export CHAT_QUESTION := $(value Q)

.PHONY: help chat demo test lint pytest check bench soak build deploy role manifest doctor serve
.PHONY: setup pin generate
.SILENT:

help: ## List the targets
	sed -n 's/^\([a-z]*\):.*## /\1 /p' Makefile | while read -r name what; do \
		printf '  make %-9s %s\n' "$$name" "$$what"; done

chat: $(RUNTIME) ## Talk to the agent in the terminal; Q="..." asks one question
	$(BIN)/python localtest.py $${CHAT_QUESTION:+--} $${CHAT_QUESTION:+"$$CHAT_QUESTION"}

demo: $(DEV) ## Play a scripted conversation through the Lambda handler; needs no account
	$(BIN)/python -m scripts.demo

test: $(DEV) ## Lint, check types and imports, and run the tests
	$(MAKE) --no-print-directory -k -j2 lint pytest

lint: $(DEV)
	failed=0; \
	$(BIN)/ruff check -q . || failed=1; \
	$(BIN)/ruff format -q --check . || failed=1; \
	report=$$($(BIN)/lint-imports) || { echo "$$report"; failed=1; }; \
	$(BIN)/mypy --no-error-summary || failed=1; \
	exit $$failed

pytest: $(DEV)
	$(BIN)/python -m pytest -q -n 2 --dist worksteal --cov=src

check: $(DEV) $(LINTERS) $(OSLS) ## Try the bundle, the wheel, the template and the workflows
	$(BIN)/python -m pytest -q -n 2 --dist loadfile -m slow tests/deploy

bench: $(DEV) ## Measure speed
	$(BIN)/python -m benchmarks

soak: $(DEV) ## Run many conversations through faults
	$(BIN)/python -m benchmarks.soak

build: $(RUNTIME) ## Write dist/app.zip and dist/sandbox.zip; ARCH=arm64 (the default) or x86_64
	$(BIN)/python -m scripts.build

setup: $(RUNTIME) $(OSLS) ## Create the Slack app, deploy it to AWS and check it; safe to repeat
	$(BIN)/python -m scripts.setup $(ARGS)

deploy: $(RUNTIME) $(OSLS) ## Build, write the secrets and deploy; STAGE=dev by default
	$(BIN)/python -m scripts.deploy

role: $(RUNTIME) ## Create the AWS role that GitHub deploys with; REPO=owner/name
	$(BIN)/python -m scripts.role "$$REPO"

manifest: $(RUNTIME) ## Print the Slack app manifest; URL=... once deployed, or ARGS=--socket-mode
	$(CLI) manifest $${URL:+--url "$$URL"} $(ARGS)

doctor: $(RUNTIME) ## Check the settings and every service; ARGS="--live CHANNEL" tries Slack
	$(CLI) doctor $(ARGS)

serve: $(RUNTIME) ## Run the bot here, over Socket Mode
	$(CLI) serve $(ARGS)

pin: $(BIN)/uv ## Pin the requirements from pyproject.toml; UPGRADE=1 takes the newest
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o requirements-dev.txt
	$(COMPILE) --group sandbox -c requirements.txt -o requirements-sandbox.txt
	$(COMPILE) --group linters -o requirements-linters.txt

generate: $(RUNTIME) ## Rewrite the lists of settings in .env.example, the docs and the workflow
	$(BIN)/python -m scripts.generate

$(BIN)/uv:
	test -x $(BIN)/python || { \
		$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one with PYTHON=python3.13.")' \
		&& $(PYTHON) -m venv --without-pip .venv; }
	$(BIN)/python -m pip --version >/dev/null 2>&1 || $(BIN)/python -m ensurepip >/dev/null
	$(BIN)/python -m pip install -qq --disable-pip-version-check $$(grep '^uv==' requirements-dev.txt)

$(RUNTIME): requirements.txt | $(BIN)/uv
	echo "Installing packages into .venv..." >&2
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -r requirements.txt
	touch $@

$(DEV): requirements.txt requirements-dev.txt | $(BIN)/uv
	echo "Installing packages into .venv..." >&2
	$(BIN)/uv pip install -q --compile-bytecode -p .venv -r requirements.txt -r requirements-dev.txt
	touch $(RUNTIME) $@

$(LINTERS): requirements-linters.txt | $(BIN)/uv
	$(BIN)/uv venv -q --allow-existing -p $(BIN)/python $(@D)
	$(BIN)/uv pip install -q -p $(@D) -r requirements-linters.txt
	touch $@

$(OSLS): package.json package-lock.json
	command -v npm >/dev/null || { echo "Install Node.js 20.19 or later: osls runs on it." >&2; exit 1; }
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
	touch $@
