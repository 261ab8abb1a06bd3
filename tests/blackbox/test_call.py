"""cmdbridge call: against the real bridge, and against a scripted one for what that never does."""

import http.server
import json
import os
import signal
import socket
import threading

import pytest
from rig import BINARY, alive, held, sh, until
from terminal import Screen, run_in_little_memory
from wire import PATIENCE

UNFINISHED = 125
JSON = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"


def call(bridge, *args, env=None, **options):
    return bridge.site.cli("call", *args, env={"BRIDGE_URL": bridge.url, **(env or {})}, **options)


def result(**run):
    content = [{"type": "text", "text": json.dumps(run)}]
    return json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"content": content}}).encode()


def sized(body):
    return JSON + b"Content-Length: %d\r\n\r\n" % len(body) + body


def chunked(head, body, size):
    pieces = [body[at : at + size] for at in range(0, len(body), size)] + [b""]
    chunks = (b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return head + b"Transfer-Encoding: chunked\r\n\r\n" + b"".join(chunks)


@pytest.fixture
def scripted(site):
    """A server that answers each request with its `reply`, and keeps the `requests`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.headers, body))
            self.wfile.write(server.reply)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.site, server.url = site, f"http://127.0.0.1:{server.server_port}/mcp"
        server.requests, server.reply = [], sized(result(stdout="", stderr="", exit_code=0))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_streams_and_exit_code_are_the_commands(listen):
    done = call(listen({"t": sh("echo out; echo err >&2; exit 3")}), "t")
    assert (done.stdout, done.stderr, done.returncode) == ("out\n", "err\n", 3)


def test_a_signal_gives_128_and_its_number(serve):
    assert call(serve({"t": sh("kill -SEGV $$")}), "t").returncode == 128 + signal.SIGSEGV


def test_arguments_params_and_the_pipe_arrive(serve):
    entry = {"command": ["printf", "%s\\n", "{n}"], "allow_extra_args": True}
    bridge = serve({"t": {**entry, "params": {"n": {"type": "integer"}}}})
    done = call(bridge, "t", "--param", "n=7", "--pipe", "grep -v b", "--", 'é "a"', "b", "--help")
    assert done.stdout == '7\né "a"\n--help\n'


def test_nul_survives(serve):
    assert call(serve({"t": sh(r"printf 'a\0b'", raw=True)}), "t").stdout == "a\0b"


def test_output_past_the_budget_is_whole(listen):
    assert call(listen({"t": ["seq", "200000"]}), "t").stdout.split() == [str(n) for n in range(1, 200001)]


def test_memory_does_not_grow_with_the_output(serve):
    bridge = serve({"t": sh("yes 'a line of a long log' | head -c 60000000")})
    assert run_in_little_memory(bridge.site, "call", "t", env={"BRIDGE_URL": bridge.url}) == 60000000


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["slow"], "timed out"), (["absent"], "absent"), (["t", "--", "x"], "args"), (["t t"], "one word")],
)
def test_a_command_that_did_not_finish_fails_with_the_cause(serve, args, cause):
    done = call(serve({"t": ["true"], "slow": sh("sleep 100", timeout=1)}), *args)
    assert (done.returncode, done.stdout) == (UNFINISHED, "")
    assert cause in done.stderr


def test_a_stopped_command_fails_even_if_it_exits_with_0(serve):
    bridge = serve({"t": sh("trap 'exit 0' TERM; echo $$ >t.pid; sleep 100 & wait")})
    caller = bridge.site.spawn([BINARY, "call", "t", "--url", bridge.url])
    bridge.site.pid("t")
    assert bridge.site.cli("stop").returncode == 0
    assert caller.wait(PATIENCE) != 0


def test_output_that_cannot_be_written_is_a_failure(serve):
    wrapper = ["sh", "-c", '"$@" >/dev/full', "sh"]
    assert call(serve({"t": ["echo", "x"]}), "t", wrapper=wrapper).returncode == UNFINISHED


def test_the_local_bridge_is_found_with_its_stored_token(serve):
    bridge = serve({"t": ["echo", "hi"]}, env={"BRIDGE_TOKEN": None})
    local = {"BRIDGE_TOKEN": None, "BRIDGE_PORT": bridge.port}
    assert bridge.site.cli("call", "t", env=local).stdout == "hi\n"
    by_name = f"http://localhost:{bridge.port}"
    assert bridge.site.cli("call", "t", "--url", by_name, env=local).stdout == "hi\n"


def test_the_local_bridge_is_found_on_its_unix_socket(site):
    env = {"BRIDGE_SOCKET": site.dir / "socket", "BRIDGE_TOKEN": None}
    site.configure({"t": ["echo", "hi"]}).listen("serve", env)
    assert site.cli("call", "t", env=env).stdout == "hi\n"


@pytest.mark.parametrize("differs", ["host", "port"])
def test_the_stored_token_goes_to_no_other_server(scripted, differs):
    local = {"BRIDGE_TOKEN": None, "BRIDGE_PORT": scripted.server_port}
    assert scripted.site.cli("client-config", "claude", env=local).returncode == 0
    call(scripted, "t", env=local)
    call(
        scripted, "t", env=local | ({"BRIDGE_HOST": "127.0.0.2"} if differs == "host" else {"BRIDGE_PORT": 1})
    )
    assert ["Authorization" in headers for headers, _ in scripted.requests] == [True, False]


@pytest.mark.parametrize(("token", "cause"), [(None, "No token was sent"), ("w" * 32, "was refused")])
def test_a_missing_or_wrong_token_is_named(serve, token, cause):
    done = call(serve({"t": ["true"]}), "t", env={"BRIDGE_TOKEN": token})
    assert done.returncode == UNFINISHED and cause in done.stderr and "BRIDGE_TOKEN" in done.stderr


def test_ping_tells_whether_calls_would_be_admitted(serve):
    bridge = serve({"t": ["true"]})
    assert call(bridge, "--ping").returncode == 0
    assert call(bridge, "--ping", env={"BRIDGE_TOKEN": "w" * 32}).returncode == 1
    assert bridge.site.audit() == []


def test_no_bridge_gives_the_address_and_the_remedy(site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        done = site.cli("call", "t", env={"BRIDGE_PORT": port})
        assert site.cli("call", "--ping", env={"BRIDGE_PORT": port}).returncode == 1
    assert done.returncode == UNFINISHED
    assert f"127.0.0.1:{port}" in done.stderr and "cmdbridge serve" in done.stderr


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:1", "https://127.0.0.1:1", "http://", "http://127.0.0.1:99999", "http://[::1", "http://:1"]
    + ["http://u:secret@127.0.0.1:1/", "http://127.0.0.1:1/a\r\nB: c"],
)
def test_a_bad_url_is_refused_and_not_repeated(site, url):
    done = site.cli("call", "t", "--url", url)
    assert done.returncode == UNFINISHED and "must look like" in done.stderr and "secret" not in done.stderr


@pytest.mark.parametrize("size", [1, 7, 4096])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_events_may_be_cut_anywhere(scripted, size, end):
    first, rest = result(stdout='é😀\0"\\\n', stderr="", exit_code=4).split(b",", 1)
    progress = b'data: {"method":"notifications/progress","params":{"message":"m"}}'
    lines = [b": comment", b"", progress, b"", b"event: message", b"data:" + first + b",", b"data: " + rest]
    scripted.reply = chunked(EVENTS, end.join([*lines, b"", b""]), size)
    done = call(scripted, "t")
    assert (done.stdout, done.stderr, done.returncode) == ('é😀\0"\\\n', "", 4)


def test_a_reply_that_breaks_off_never_passes(scripted):
    whole = sized(result(exit_code=0, stdout="x", stderr=""))
    for length in range(len(whole) + 1):
        scripted.reply = whole[:length]
        assert call(scripted, "t").returncode == (0 if length == len(whole) else UNFINISHED)


@pytest.mark.parametrize(
    "reply",
    [
        sized(result(stdout="", stderr="", running=True, cache_id="x")),
        sized(result(stdout="", stderr="", exit_code=256)),
        sized(result(exit_code=0).replace(b"]}", b'], "isError": true}')),
        sized(b"{}"),
        chunked(EVENTS, b": only a comment\n\n", 100),
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>",
        b"SSH-2.0\r\n",
    ],
)
def test_a_reply_with_no_finished_run_never_passes(scripted, reply):
    scripted.reply = reply
    assert call(scripted, "t").returncode == UNFINISHED


def test_warnings_go_to_standard_error(scripted):
    scripted.reply = sized(result(stdout="x", stderr="", exit_code=0, warnings=["mind this"]))
    done = call(scripted, "t")
    assert (done.stdout, done.stderr, done.returncode) == ("x", "cmdbridge: mind this\n", 0)


def test_a_terminal_shows_progress_and_then_the_output_once(serve):
    bridge = serve({"t": held()}, max_wait=1)
    gate = bridge.site.gate()
    screen = Screen(bridge.site, "call", "t", "--pipe", "grep -n .", "--url", bridge.url, "--", *gate.args)
    screen.expect(b"started")
    assert "running" in bridge.site.outcomes(1)
    gate.open(5)
    assert screen.finish() == 5
    assert screen.shown.rpartition(b"\r\x1b[K")[2] == b"1:started\r\n2:finished\r\n"
    assert screen.shown.count(b"1:started") == 1


@pytest.mark.parametrize("max_wait", [1, 240])
def test_ctrl_c_on_a_terminal_ends_the_run(serve, max_wait):
    bridge = serve({"t": held()}, max_wait=max_wait)
    gate = bridge.site.gate()
    screen = Screen(bridge.site, "call", "t", "--url", bridge.url, "--", *gate.args)
    command = gate.wait()
    if max_wait == 1:
        assert bridge.site.outcomes(2)[:2] == ["running", "running"]
    os.kill(screen.process.pid, signal.SIGINT)
    assert screen.finish() == -signal.SIGINT
    until(lambda: not alive(command), "the command to end")


def test_killing_a_scripts_call_ends_the_run(listen):
    bridge = listen({"t": held()})
    gate = bridge.site.gate()
    caller = bridge.site.spawn([BINARY, "call", "t", "--url", bridge.url, "--", *gate.args])
    command = gate.wait()
    caller.kill()
    assert bridge.site.outcomes(1) == ["cancelled"]
    assert not alive(command)
