name: Deploy

# Never a pull request's event: a fork's code must not run beside the secrets.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# For the whole run, so that an older commit with slower tests cannot deploy last.
concurrency:
  group: deploy-${{ github.ref }}
  cancel-in-progress: false

jobs:
  test:
    uses: ./.github/workflows/test.yml # zizmor: ignore[self-repository] actionlint knows only this form

  deploy:
    needs: test
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 55 # AWS is slow to undo a failed sandbox; the role lasts an hour
    permissions:
      contents: read
      id-token: write # to assume the AWS role
    env:
      HAS_ACCOUNT: ${{ secrets.AWS_ACCOUNT_ID != '' }}
    steps:
      - if: env.HAS_ACCOUNT != 'true'
        run: echo "::notice::Not deployed, because the secret AWS_ACCOUNT_ID is not set. See docs/deploy.md."
      - if: env.HAS_ACCOUNT == 'true'
        uses: actions/checkout@v6
        with:
          persist-credentials: false
      - if: env.HAS_ACCOUNT == 'true'
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: env.HAS_ACCOUNT == 'true'
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: arn:aws:iam::${{ secrets.AWS_ACCOUNT_ID }}:role/lambda-slack-bot
          aws-region: ${{ secrets.AWS_REGION || vars.AWS_REGION || 'us-east-1' }}
      - if: env.HAS_ACCOUNT == 'true'
        run: make deploy
        env:
          # From here to the end, `make generate` writes the lines.
          SLACK_BOT_TOKEN: ${{ secrets.SLACK_BOT_TOKEN }}
          SLACK_SIGNING_SECRET: ${{ secrets.SLACK_SIGNING_SECRET }}
          SLACK_APP_TOKEN: ${{ secrets.SLACK_APP_TOKEN }}
          SLACK_AGENT_VIEW: ${{ secrets.SLACK_AGENT_VIEW || vars.SLACK_AGENT_VIEW }}
          SLACK_NATIVE_STREAMING: ${{ secrets.SLACK_NATIVE_STREAMING || vars.SLACK_NATIVE_STREAMING }}
          FOLLOW_THREADS: ${{ secrets.FOLLOW_THREADS || vars.FOLLOW_THREADS }}
          MAX_LEN_SLACK: ${{ secrets.MAX_LEN_SLACK || vars.MAX_LEN_SLACK }}
          BOT_CURSOR: ${{ secrets.BOT_CURSOR || vars.BOT_CURSOR }}
          REACTION_PROMPTS: ${{ secrets.REACTION_PROMPTS || vars.REACTION_PROMPTS }}
          LLM_PROVIDER: ${{ secrets.LLM_PROVIDER || vars.LLM_PROVIDER }}
          LLM_MODEL: ${{ secrets.LLM_MODEL || vars.LLM_MODEL }}
          LLM_FALLBACK: ${{ secrets.LLM_FALLBACK || vars.LLM_FALLBACK }}
          ALLOWED_MODELS: ${{ secrets.ALLOWED_MODELS || vars.ALLOWED_MODELS }}
          REASONING_EFFORT: ${{ secrets.REASONING_EFFORT || vars.REASONING_EFFORT }}
          DEFAULT_TEMPERATURE: ${{ secrets.DEFAULT_TEMPERATURE || vars.DEFAULT_TEMPERATURE }}
          DEFAULT_TOP_P: ${{ secrets.DEFAULT_TOP_P || vars.DEFAULT_TOP_P }}
          MAX_OUTPUT_TOKENS: ${{ secrets.MAX_OUTPUT_TOKENS || vars.MAX_OUTPUT_TOKENS }}
          IMAGE_PROVIDER: ${{ secrets.IMAGE_PROVIDER || vars.IMAGE_PROVIDER }}
          IMAGE_MODEL: ${{ secrets.IMAGE_MODEL || vars.IMAGE_MODEL }}
          SPEECH_PROVIDER: ${{ secrets.SPEECH_PROVIDER || vars.SPEECH_PROVIDER }}
          SPEECH_MODEL: ${{ secrets.SPEECH_MODEL || vars.SPEECH_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ secrets.OPENAI_BASE_URL || vars.OPENAI_BASE_URL }}
          XAI_API_KEY: ${{ secrets.XAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          NOVELAI_API_KEY: ${{ secrets.NOVELAI_API_KEY }}
          NOVELAI_BASE_URL: ${{ secrets.NOVELAI_BASE_URL || vars.NOVELAI_BASE_URL }}
          COMPATIBLE_BASE_URL: ${{ secrets.COMPATIBLE_BASE_URL || vars.COMPATIBLE_BASE_URL }}
          COMPATIBLE_API_KEY: ${{ secrets.COMPATIBLE_API_KEY }}
          BEDROCK_REGION: ${{ secrets.BEDROCK_REGION || vars.BEDROCK_REGION }}
          BEDROCK_IMAGE_REGION: ${{ secrets.BEDROCK_IMAGE_REGION || vars.BEDROCK_IMAGE_REGION }}
          SYSTEM_MESSAGE: ${{ secrets.SYSTEM_MESSAGE || vars.SYSTEM_MESSAGE }}
          SYSTEM_MESSAGE_FILE: ${{ secrets.SYSTEM_MESSAGE_FILE || vars.SYSTEM_MESSAGE_FILE }}
          RESPONSE_LANGUAGE: ${{ secrets.RESPONSE_LANGUAGE || vars.RESPONSE_LANGUAGE }}
          DEFAULT_TIMEZONE: ${{ secrets.DEFAULT_TIMEZONE || vars.DEFAULT_TIMEZONE }}
          AGENT_MAX_STEPS: ${{ secrets.AGENT_MAX_STEPS || vars.AGENT_MAX_STEPS }}
          MAX_HISTORY_CHARS: ${{ secrets.MAX_HISTORY_CHARS || vars.MAX_HISTORY_CHARS }}
          HISTORY_TTL_SECONDS: ${{ secrets.HISTORY_TTL_SECONDS || vars.HISTORY_TTL_SECONDS }}
          DM_HISTORY_TTL_SECONDS: ${{ secrets.DM_HISTORY_TTL_SECONDS || vars.DM_HISTORY_TTL_SECONDS }}
          DISABLED_TOOLS: ${{ secrets.DISABLED_TOOLS || vars.DISABLED_TOOLS }}
          TAVILY_API_KEY: ${{ secrets.TAVILY_API_KEY }}
          KNOWLEDGE_BASE_ID: ${{ secrets.KNOWLEDGE_BASE_ID || vars.KNOWLEDGE_BASE_ID }}
          KNOWLEDGE_BASE_GUESTS: ${{ secrets.KNOWLEDGE_BASE_GUESTS || vars.KNOWLEDGE_BASE_GUESTS }}
          MCP_SERVERS: ${{ secrets.MCP_SERVERS }}
          PUBLIC_URL: ${{ secrets.PUBLIC_URL || vars.PUBLIC_URL }}
          SIGN_IN_KEY: ${{ secrets.SIGN_IN_KEY }}
          MAX_DOC_CHARS: ${{ secrets.MAX_DOC_CHARS || vars.MAX_DOC_CHARS }}
          MAX_DOC_PAGES: ${{ secrets.MAX_DOC_PAGES || vars.MAX_DOC_PAGES }}
          MAX_DOC_BYTES: ${{ secrets.MAX_DOC_BYTES || vars.MAX_DOC_BYTES }}
          ALLOWED_CHANNEL_IDS: ${{ secrets.ALLOWED_CHANNEL_IDS || vars.ALLOWED_CHANNEL_IDS }}
          ALLOWED_CHANNEL_MESSAGE: ${{ secrets.ALLOWED_CHANNEL_MESSAGE || vars.ALLOWED_CHANNEL_MESSAGE }}
          ALLOWED_USER_IDS: ${{ secrets.ALLOWED_USER_IDS || vars.ALLOWED_USER_IDS }}
          ALLOWED_BOT_IDS: ${{ secrets.ALLOWED_BOT_IDS || vars.ALLOWED_BOT_IDS }}
          ADMIN_USER_IDS: ${{ secrets.ADMIN_USER_IDS || vars.ADMIN_USER_IDS }}
          MAX_THROTTLE_COUNT: ${{ secrets.MAX_THROTTLE_COUNT || vars.MAX_THROTTLE_COUNT }}
          DAILY_TOKEN_LIMIT: ${{ secrets.DAILY_TOKEN_LIMIT || vars.DAILY_TOKEN_LIMIT }}
          DAILY_IMAGE_LIMIT: ${{ secrets.DAILY_IMAGE_LIMIT || vars.DAILY_IMAGE_LIMIT }}
          DYNAMODB_TABLE_NAME: ${{ secrets.DYNAMODB_TABLE_NAME || vars.DYNAMODB_TABLE_NAME }}
          WARM_CONTAINERS: ${{ secrets.WARM_CONTAINERS || vars.WARM_CONTAINERS }}
          AWS_REGION: ${{ secrets.AWS_REGION || vars.AWS_REGION }}
          LOG_LEVEL: ${{ secrets.LOG_LEVEL || vars.LOG_LEVEL }}
          STAGE: ${{ secrets.STAGE || vars.STAGE }}
          ARCH: ${{ secrets.ARCH || vars.ARCH }}
          MEMORY_MB: ${{ secrets.MEMORY_MB || vars.MEMORY_MB }}
          LOG_RETENTION_DAYS: ${{ secrets.LOG_RETENTION_DAYS || vars.LOG_RETENTION_DAYS }}
          ALARM_EMAIL: ${{ secrets.ALARM_EMAIL || vars.ALARM_EMAIL }}
          XRAY: ${{ secrets.XRAY || vars.XRAY }}
          USE_EXISTING_TABLE: ${{ secrets.USE_EXISTING_TABLE || vars.USE_EXISTING_TABLE }}
          # For the deploy to refuse a mistyped name. A key among them stays out of the log.
          REPOSITORY_VARIABLES: ${{ (vars.SLACK_BOT_TOKEN || vars.SLACK_SIGNING_SECRET || vars.SLACK_APP_TOKEN || vars.OPENAI_API_KEY || vars.XAI_API_KEY || vars.GEMINI_API_KEY || vars.NOVELAI_API_KEY || vars.COMPATIBLE_API_KEY || vars.TAVILY_API_KEY || vars.MCP_SERVERS || vars.SIGN_IN_KEY || contains(toJSON(vars), '"xoxb-') || contains(toJSON(vars), '"xapp-') || contains(toJSON(vars), '"sk-')) && 'withheld' || toJSON(vars) }}
          # GitHub holds back a workflow that lists its secrets, so these are the likely slips.
          ALLOWED_CHANNEL_ID: ${{ secrets.ALLOWED_CHANNEL_ID && 'set' }}
          ALLOWED_CHANNELS: ${{ secrets.ALLOWED_CHANNELS && 'set' }}
          ALLOWED_CHANNELS_IDS: ${{ secrets.ALLOWED_CHANNELS_IDS && 'set' }}
          ALLOW_CHANNEL_IDS: ${{ secrets.ALLOW_CHANNEL_IDS && 'set' }}
          ALLOWED_USER_ID: ${{ secrets.ALLOWED_USER_ID && 'set' }}
          ALLOWED_USERS: ${{ secrets.ALLOWED_USERS && 'set' }}
          ALLOWED_USERS_IDS: ${{ secrets.ALLOWED_USERS_IDS && 'set' }}
          ALLOW_USER_IDS: ${{ secrets.ALLOW_USER_IDS && 'set' }}
