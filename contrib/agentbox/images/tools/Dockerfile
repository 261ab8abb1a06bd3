# What every box has, apart from the agents. apt's lists stay: they name the apt preset's hosts.
ARG BASE=debian:bookworm-slim
FROM $BASE
COPY install-packages /usr/local/sbin/
RUN install-packages build-essential ca-certificates curl dnsmasq-base dtach fd-find gh git jq less \
    openssh-client procps python-is-python3 python3-pip python3-venv ripgrep socat tmux
RUN command -v npm || install-packages nodejs npm
RUN ln -sf /usr/bin/fdfind /usr/local/bin/fd
ENV LANG=C.UTF-8 NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
