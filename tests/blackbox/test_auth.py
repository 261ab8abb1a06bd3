"""The bearer token and the Origin check."""

import stat

import pytest
from rig import TOKEN
from wire import message, tool_call

COMMANDS = {"touch": ["touch", "ran"], "env": ["env"]}
LOCAL = "localhost"
NO_TOKEN = {"BRIDGE_TOKEN": None}


@pytest.mark.parametrize(
    "credentials",
    [None, "", "Bearer", "Bearer ", TOKEN, f"Basic {TOKEN}", f"Bearer{TOKEN}"]
    + [f"Bearer {token}" for token in (TOKEN[:-1], TOKEN + "x", TOKEN.upper(), f"{TOKEN} {TOKEN}")],
)
def test_anything_but_the_token_gets_401_and_runs_nothing(site, listen, credentials):
    exchange = listen(COMMANDS).post(tool_call("touch"), {"Authorization": credentials})
    assert "Bearer" in exchange.error(401)["message"]
    assert exchange.headers["WWW-Authenticate"].startswith("Bearer")
    assert not (site.project / "ran").exists()


@pytest.mark.parametrize("method", ["initialize", "server/discover", "ping", "tools/list"])
def test_every_method_needs_the_token(serve, method):
    serve(COMMANDS).post(message(method), {"Authorization": None}).error(401)


def test_token_is_made_once_and_kept_private(site, serve):
    first = serve(COMMANDS, env=NO_TOKEN)
    first.post(message("ping")).error(401)
    token = (site.state / "token").read_text().strip()
    assert len(token) >= 32
    assert stat.S_IMODE((site.state / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(site.state.stat().st_mode) == 0o700
    first.stop()
    for listener in ("serve", "socat"):
        bridge = site.listen(listener, NO_TOKEN)
        bridge.token = token
        assert bridge.call("touch")["exit_code"] == 0


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n"], ids=repr)
def test_token_file_is_read_as_editors_save_it(site, serve, saved):
    (site.dir / "secret").write_bytes(saved.format(TOKEN).encode())
    bridge = serve(COMMANDS, env={**NO_TOKEN, "BRIDGE_TOKEN_FILE": site.dir / "secret"})
    bridge.post(message("ping")).error(401)
    bridge.token = TOKEN
    assert bridge.call("touch")["exit_code"] == 0


@pytest.mark.parametrize("content", [None, "", "\n"], ids=repr)
def test_missing_or_empty_token_file_stops_the_server(site, content):
    if content is not None:
        (site.dir / "secret").write_text(content)
    done = site.configure(COMMANDS).cli("serve", env={**NO_TOKEN, "BRIDGE_TOKEN_FILE": site.dir / "secret"})
    assert done.returncode != 0
    assert str(site.dir / "secret") in done.stderr


def test_token_reaches_no_command_log_or_diagnostic(site, listen):
    bridge = listen(COMMANDS)
    assert "BRIDGE_TOKEN" not in bridge.call("env")["stdout"]
    refusal = bridge.post(tool_call("env"), {"Authorization": f"Bearer {TOKEN}x"}).error(401)
    assert TOKEN not in site.log.read_text() + bridge.stderr() + refusal["message"]


def test_auth_none_is_open_but_still_checks_the_origin(listen):
    bridge = listen(COMMANDS, env={**NO_TOKEN, "BRIDGE_AUTH": "none"})
    assert bridge.call("touch")["exit_code"] == 0
    bridge.post(message("ping"), {"Origin": "https://other.example"}).error(403)


@pytest.mark.parametrize(
    ("origin", "admitted"),
    [
        (f"http://{LOCAL}", True),
        (f"https://{LOCAL}:6274", True),
        ("http://127.0.0.1:3000", True),
        ("http://[::1]:3000", True),
        ("https://app.example", True),
        ("http://tools.example:8080", True),
        ("https://other.example", False),
        ("http://app.example", False),
        ("https://app.example:8443", False),
        ("https://app.example.other.example", False),
        ("https://app.exampl", False),
        (f"http://{LOCAL}.other.example", False),
        ("http://127.0.0.1.other.example", False),
        (f"http://{LOCAL}:80@other.example", False),
        ("null", False),
    ],
)
def test_origin_must_be_loopback_or_listed(site, serve, origin, admitted):
    bridge = serve(COMMANDS, env={"BRIDGE_ALLOWED_ORIGINS": "https://app.example, http://tools.example:8080"})
    exchange = bridge.post(tool_call("touch"), {"Origin": origin})
    if admitted:
        exchange.result()
    else:
        assert "BRIDGE_ALLOWED_ORIGINS" in exchange.error(403)["message"]
    assert (site.project / "ran").exists() == admitted
