# The client for the box, and the engine for its sidecar.
ARG BASE
FROM $BASE
RUN install-packages docker.io docker-compose iptables
ENV DOCKER_HOST=tcp://127.0.0.1:2375
