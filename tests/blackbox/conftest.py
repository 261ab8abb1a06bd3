"""Fixtures. Each test gets a scratch folder of its own, and all that it started there is ended after it."""

import pytest

pytest.register_assert_rewrite("rig", "wire")

from rig import Site  # noqa: E402


@pytest.fixture
def site():
    """A project folder, a state directory and a log, with no listener yet."""
    with Site() as made:
        yield made


@pytest.fixture
def serve(site):
    """serve(commands, env=None, **top_level_keys) gives a Bridge under `cmdbridge serve`."""
    return lambda commands, env=None, **keys: site.configure(commands, **keys).listen("serve", env)


@pytest.fixture(params=["serve", "socat"])
def listen(site, request):
    """As `serve`, but the test runs a second time with `cmdbridge handle` behind socat."""
    return lambda commands, env=None, **keys: site.configure(commands, **keys).listen(request.param, env)
