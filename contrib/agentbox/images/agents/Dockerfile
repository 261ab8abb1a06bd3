# The agents. agentbox passes the pinned versions.
ARG BASE
FROM $BASE
ARG CLAUDE_VERSION
ARG CODEX_VERSION
RUN npm install --global --cache /tmp/npm "@anthropic-ai/claude-code@$CLAUDE_VERSION" \
    "@openai/codex@$CODEX_VERSION" && rm -r /tmp/npm
ENV DISABLE_AUTOUPDATER=1
