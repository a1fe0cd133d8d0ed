# The bot over Socket Mode. It opens no port. See docs/serve.md.
services:
  bot:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 35s # `serve` gives answers under way 25 seconds
    env_file: .env.local # put a value that holds `$` in single quotes
    volumes:
      - data:/data
      # For SYSTEM_MESSAGE_FILE=persona.txt:
      # - ./persona.txt:/app/persona.txt:ro

volumes:
  data:
