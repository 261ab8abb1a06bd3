# What agentbox does before it needs an engine. The rest is in tests/containers.
BLACKBOX_TESTS += tests/agentbox
TEST_PACKAGES += git
