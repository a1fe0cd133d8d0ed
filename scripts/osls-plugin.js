// Ties scripts/deploy.py into osls, so that `serverless deploy` builds, checks and writes secrets.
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
      "after:remove:remove": () => this.onAws("delete-secrets"),
    };
  }

  get secretsPath() {
    return this.serverless.service.provider.environment.SECRETS_PATH;
  }

  check() {
    const command = this.serverless.processedInput.commands.join(" ");
    // These would leave the function with the settings or the secrets of another deploy.
    if (/^(deploy function|rollback)/.test(command)) {
      this.fail(`"${command}" does not work here. Check out the commit and run "make deploy".`);
    }
    if (command === "deploy") this.python("check");
  }

  // After osls has resolved its variables, so that "${...}" in a setting stays text.
  package() {
    const plan = JSON.parse(this.python("package"));
    const { provider, resources } = this.serverless.service;
    Object.assign(provider, plan.provider);
    Object.assign(provider.environment, plan.environment);
    provider.iam.role.statements.push(...plan.statements);
    for (const [name, value] of Object.entries(plan.parameters)) {
      resources.Parameters[name].Default = value;
    }
  }

  // With osls's own credentials: the secrets must land in the same account as the stack.
  async onAws(step, ...rest) {
    const keys = await (await this.aws.getAwsSdkV3Config()).credentials();
    this.python(step, rest, {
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
      { cwd: root, env: { ...process.env, ...variables }, encoding: "utf8" },
    );
    if (run.error) this.fail('There is no .venv yet. Run "make build" once.');
    if (run.status !== 0) this.fail(run.stderr.trim());
    process.stderr.write(run.stderr);
    return run.stdout;
  }

  fail(message) {
    throw new this.serverless.classes.Error(message);
  }
};
