# The bot over Socket Mode, without AWS: `docker compose up -d --build`. See docs/serve.md.
FROM python:3.13-slim

# Confines `python_exec`. Debian's images have it today, but only because other packages need it.
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir --disable-pip-version-check --only-binary=:all: -r requirements.txt

COPY app.py ./
COPY src ./src
RUN python -m compileall -q . && useradd --uid 10001 --create-home bot && install -d -o bot /data

# SQLite lives in /data/lambda-slack-bot.
ENV XDG_DATA_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
USER 10001

ENTRYPOINT ["python", "-c", "from app import main; main()"]
CMD ["serve"]
