# What users install: the static binary, `make install`, the source archive and the Debian package.
.PHONY: test-packaging

test-packaging: ## Install what is missing, test the packages, and run the black-box tests on the static binary
	@contrib/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) -s --no-print-directory static
	@$(MAKE) -s --no-print-directory deb dist
	@$(PYTEST) tests/packaging
	@CMDBRIDGE=$(abspath $(BUILD))/cmdbridge-static $(MAKE) -s --no-print-directory test-blackbox
