# Go and gopls from Debian's backports, since only Go 1.21 and later fetch the toolchain that a go.mod names.
ARG BASE
FROM $BASE
RUN . /etc/os-release && apt-get update && \
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1) && \
    echo "deb $mirror $VERSION_CODENAME-backports main" >/etc/apt/sources.list.d/agentbox-go.list && \
    install-packages --target-release "$VERSION_CODENAME-backports" golang-go gopls && \
    rm /etc/apt/sources.list.d/agentbox-go.list
