ARG BASE=debian:bookworm-slim

# Stands for your own stage, the one that has the tools in commands.json.
FROM $BASE AS dev
RUN apt-get update && apt-get install -y --no-install-recommends python3-pytest \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --create-home app
WORKDIR /app

# All that the bridge needs. As process 1 it reaps orphans and handles SIGTERM.
FROM dev AS bridge
COPY --from=cmdbridge /cmdbridge /usr/local/bin/
RUN install -d -o app -g app /bridge/logs
USER app
HEALTHCHECK --interval=5s CMD ["cmdbridge", "call", "--ping"]
ENTRYPOINT ["cmdbridge", "serve"]

# The same, for images that keep tini as process 1.
FROM bridge AS under-tini
USER root
RUN apt-get update && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/*
USER app
ENTRYPOINT ["tini", "--", "cmdbridge", "serve"]

# The same, for images that run the app as well: add its service folder to /service.
FROM bridge AS under-s6
USER root
RUN apt-get update && apt-get install -y --no-install-recommends s6 \
    && rm -rf /var/lib/apt/lists/*
COPY --chown=app:app service /service
USER app
ENTRYPOINT ["s6-svscan", "/service"]
