# The image to COPY --from, and the example's three images for the container tests.
DOCKER ?= docker

CONTAINER_IMAGES += example-images
CONTAINER_PACKAGES += docker-compose busybox-static

.PHONY: bridge-image example-images

bridge-image: ## Build the image "cmdbridge", which holds the static binary
	$(DOCKER) build $(IMAGE_BUILD_FLAGS) -f contrib/docker/Dockerfile -t cmdbridge .

example-images: bridge-image
	set -e; for stage in bridge under-tini under-s6; do \
	    $(DOCKER) build $(IMAGE_BUILD_FLAGS) --target $$stage -t cmdbridge-example:$$stage \
	        contrib/docker/example; \
	done
