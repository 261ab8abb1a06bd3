# An image that holds the static binary, to copy into your own:
#
#   docker build -f contrib/docker/Dockerfile -t cmdbridge .     in the repository's root
#   COPY --from=cmdbridge /cmdbridge /usr/local/bin/             in your Dockerfile
ARG BASE=debian:bookworm-slim

FROM $BASE AS build
WORKDIR /src
COPY Makefile ./
COPY contrib/install-packages contrib/
COPY contrib/packaging contrib/packaging
RUN contrib/install-packages make && make static-inputs
COPY filters filters
COPY config config
COPY handler handler
COPY LICENSE ./
RUN make static && mkdir -p /image/licenses \
    && cp build/cmdbridge-static /image/cmdbridge \
    && cp LICENSE /image/licenses/cmdbridge \
    && for library in libc6 libcjson1 libtre5 libbsd0 libmd0; do \
        cp /usr/share/doc/$library/copyright /image/licenses/$library || exit; \
    done

FROM scratch
COPY --from=build /image /
USER 65534:65534
ENTRYPOINT ["/cmdbridge"]
