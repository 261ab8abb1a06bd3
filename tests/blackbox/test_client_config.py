"""cmdbridge client-config."""

import json
import socket

import pytest
import tomllib

STORED = {"BRIDGE_TOKEN": None, "BRIDGE_PORT": 7357}


def server_of(site, agent, *args, env=None):
    done = site.cli("client-config", agent, *args, env=STORED | (env or {}))
    assert done.returncode == 0, done.stderr
    if agent == "claude":
        return json.loads(done.stdout)["mcpServers"]["bridge"]
    return tomllib.loads('model = "no newline at the end"' + done.stdout)["mcp_servers"]["bridge"]


@pytest.mark.parametrize(("agent", "key"), [("claude", "headers"), ("codex", "http_headers")])
def test_what_is_printed_before_the_first_start_admits_a_call(site, agent, key):
    server = server_of(site.configure({"t": ["echo", "hi"]}), agent)
    assert server["url"] == "http://127.0.0.1:7357/mcp"
    bridge = site.listen("serve", {"BRIDGE_TOKEN": None})
    token = server[key]["Authorization"].removeprefix("Bearer ")
    assert site.cli("call", "t", "--url", bridge.url, "--token", token).stdout == "hi\n"


def test_the_token_can_be_left_to_a_variable(site):
    claude = server_of(site, "claude", "--token-variable", "MY_TOKEN")
    codex = server_of(site, "codex", "--token-variable=MY_TOKEN")
    assert claude["headers"] == {"Authorization": "Bearer ${MY_TOKEN}"}
    assert codex["bearer_token_env_var"] == "MY_TOKEN" and "http_headers" not in codex


def test_a_printed_token_comes_with_a_warning(site):
    assert "version control" in site.cli("client-config", "claude", env=STORED).stderr


def test_an_open_endpoint_gets_no_token(site):
    assert set(server_of(site, "claude", "--auth", "none")) == {"type", "url"}


@pytest.mark.parametrize(
    ("env", "url"),
    [
        ({"BRIDGE_HOST": "0.0.0.0"}, f"http://{socket.gethostname()}:7357/mcp"),
        ({"BRIDGE_HOST": "::1", "BRIDGE_PORT": 99}, "http://[::1]:99/mcp"),
        ({"BRIDGE_URL": "http://app:7357"}, "http://app:7357/mcp"),
        ({"BRIDGE_URL": 'http://app/"\\'}, 'http://app/"\\'),
    ],
)
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_url_is_one_that_an_agent_can_use(site, agent, env, url):
    assert server_of(site, agent, env=env)["url"] == url


@pytest.mark.parametrize(
    "args",
    [[], ["other"], ["claude", "codex"], ["claude", "--token-variable", 'A"B'], ["codex", "--socket", "s"]],
)
def test_wrong_usage_prints_no_configuration(site, args):
    done = site.cli("client-config", *args, env=STORED)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr
