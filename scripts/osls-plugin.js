// Ties scripts/deploy.py into osls, so that `serverless deploy` builds, checks, deploys the sandbox
// and writes the secrets.
"use strict";

const { spawnSync } = require("node:child_process");
const path = require("node:path");

module.exports = class Bot {
  constructor(serverless, options) {
    this.serverless = serverless;
    this.options = options;
    this.aws = serverless.getProvider("aws");
    this.hooks = {
      initialize: () => this.check(),
      "before:package:initialize": () => this.package(),
      "before:aws:deploy:deploy:updateStack": () => this.onAws("write-secrets", this.secretsPath),
      "after:deploy:finalize": () => this.onAws("delete-secrets", this.secretsPath),
      "after:remove:remove": () => this.remove(),
    };
  }

  get secretsPath() {
    return this.serverless.service.provider.environment.SECRETS_PATH;
  }

  get command() {
    return this.serverless.processedInput.commands.join(" ");
  }

  check() {
    const { command } = this;
    // These would leave the function with the settings or the secrets of another deploy.
    if (/^(deploy function|rollback)/.test(command)) {
      this.fail(`"${command}" does not work here. Check out the commit and run "make deploy".`);
    }
    if (command === "deploy") this.python("check");
  }

  // After osls has resolved its variables, so that "${...}" in a setting stays text.
  async package() {
    if (this.command === "deploy") await this.checkAccount();
    const plan = JSON.parse(this.python("package"));
    const { provider, resources } = this.serverless.service;
    Object.assign(provider, plan.provider);
    Object.assign(provider.environment, plan.environment);
    provider.iam.role.statements.push(...plan.statements);
    for (const [name, value] of Object.entries(plan.parameters)) {
      resources.Parameters[name].Default = value;
    }
    if (this.command !== "deploy") return;
    const sandbox = (await this.onAws("deploy-sandbox")).trim();
    if (sandbox) provider.environment.SANDBOX_FUNCTION_NAME = sandbox;
  }

  async checkAccount() {
    const [shown, own] = [process.env.DEPLOY_ACCOUNT, await this.aws.getAccountId()];
    if (shown && shown !== own) {
      this.fail(`osls would deploy to the account ${own}, not ${shown}. Set AWS_PROFILE.`);
    }
    await this.onAws("check-stack");
  }

  async remove() {
    await this.onAws("delete-secrets");
    await this.onAws("remove-sandbox");
  }

  // With osls's own credentials: everything must land in the same account as the stack.
  async onAws(step, ...rest) {
    const keys = await (await this.aws.getAwsSdkV3Config()).credentials();
    return this.python(step, rest, {
      AWS_ACCESS_KEY_ID: keys.accessKeyId,
      AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
      AWS_SESSION_TOKEN: keys.sessionToken,
    });
  }

  python(step, rest = [], variables = {}) {
    const root = this.serverless.serviceDir;
    const run = spawnSync(
      path.join(root, ".venv", "bin", "python"),
      ["-m", "scripts.deploy", step, this.aws.getStage(), this.aws.getRegion(), ...rest],
      {
        cwd: root,
        env: { ...process.env, ...variables },
        encoding: "utf8",
        stdio: ["ignore", "pipe", "inherit"], // a step can take minutes, and says so
      },
    );
    if (run.error) this.fail('There is no .venv yet. Run "make build" once.');
    if (run.status !== 0) this.fail(`The step "${step}" failed, for the reason above.`);
    return run.stdout;
  }

  fail(message) {
    throw new this.serverless.classes.Error(message);
  }
};
