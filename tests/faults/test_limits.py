"""Each stated limit, at it and just over it, with the bridge under a cap on memory and CPU time."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import PROGRESS, held, until
from scale import FULL
from wire import message

CAP = ["prlimit", f"--data={48 << 20}", "--cpu=60"]
COMMANDS = {"true": {"command": ["true"], "allow_extra_args": True, "read_only": True}, "hold": held()}
PING = json.dumps(message("ping")).encode()


@pytest.fixture
def bridge(site):
    return site.configure({**COMMANDS, "queue": {"command": ["true"], "queue": 600}}).listen(wrapper=CAP)


def head_of_size(bridge, size):
    shortest = len(bridge.encode(PING, {"X": ""})) - len(PING)
    return bridge.encode(PING, {"X": "x" * (size - shortest)})


def head_of_fields(bridge, count):
    usual = bridge.encode(PING).count(b"\r\n") - 2
    return bridge.encode(PING, {f"X{number}": 1 for number in range(count - usual)})


def chunked_body(bridge, size):
    body = PING.ljust(size)
    parts = [body[at : at + 1000] for at in range(0, size, 1000)] + [b""]
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
    return bridge.head({"Transfer-Encoding": "chunked"}) + chunks


def nested(bridge, depth):
    return bridge.encode(PING[:-1] + b',"params":' + b'{"a":' * (depth - 1) + b"1" + b"}" * depth)


REQUEST_LIMITS = {
    "head bytes": (head_of_size, 16 << 10, 431, "16"),
    "head fields": (head_of_fields, 100, 431, "100"),
    "body bytes": (lambda bridge, size: bridge.encode(PING.ljust(size)), 1 << 20, 413, "1"),
    "chunked body bytes": (chunked_body, 1 << 20, 413, "1"),
    "JSON depth": (nested, 64, 400, "64"),
    "batch": (lambda bridge, count: bridge.encode([message("ping")] * count), 100, 400, "100"),
}


@pytest.mark.parametrize("name", REQUEST_LIMITS)
def test_request_at_a_limit_is_served_and_over_it_is_told_the_limit(bridge, name):
    make, limit, status, stated = REQUEST_LIMITS[name]
    served = bridge.connect(make(bridge, limit))
    assert served.status == 200 and b'"error"' not in served.body
    assert stated in bridge.connect(make(bridge, limit + 1)).error(status)["message"]


@pytest.mark.parametrize(
    "params",
    [
        json.dumps({f"{number:x}": 0 for number in range(100_000)}, separators=(",", ":")),
        '{"a":[' + "0," * 500_000 + "0]}",
        '{"a":' + "[" * 1_000_000,
    ],
    ids=["keys", "items", "brackets"],
)
def test_costliest_json_that_fits_in_a_body_is_answered(site, params):
    bridge = site.configure(COMMANDS).listen(wrapper=["prlimit", f"--data={96 << 20}", "--cpu=3"])
    assert bridge.post(PING[:-1] + b',"params":' + params.encode() + b"}").status in (200, 400)


def args_of_size(size):
    return {"args": ["x" * 1024] * (size // 1024) + ["x" * (size % 1024)]}


CALL_LIMITS = {
    "arguments": (lambda count: {"args": ["x"] * count}, 1024),
    "bytes of one argument": (lambda size: {"args": ["x" * size]}, 32 << 10),
    "bytes of all arguments": (args_of_size, 256 << 10),
    "bytes of a pipe": (lambda size: {"pipe": "cat".ljust(size)}, 64 << 10),
    "stages of a pipe": (lambda count: {"pipe": "|".join(["head"] * count)}, 32),
}


@pytest.mark.parametrize("name", CALL_LIMITS)
def test_call_at_a_limit_runs_and_over_it_is_told_the_limit(site, bridge, name):
    make, limit = CALL_LIMITS[name]
    assert bridge.call("true", **make(limit))["exit_code"] == 0
    text = bridge.refusal("true", **make(limit + 1))
    assert str(limit) in text or f"{limit >> 10} KiB" in text
    assert len(text) < 1000
    assert site.outcomes() == ["completed", "rejected"]


def test_configuration_may_take_4_mib(site):
    text = site.configure(COMMANDS).commands_file.read_text()
    site.commands_file.write_text(text.ljust(4 << 20))
    assert site.listen(wrapper=CAP).call("true")["exit_code"] == 0
    site.commands_file.write_text(text.ljust((4 << 20) + 1))
    done = site.cli("reload", wrapper=CAP)
    assert done.returncode != 0 and str(site.commands_file) in done.stderr


def test_128_calls_may_run_or_wait_and_the_running_one_can_still_be_stopped(site, bridge):
    holder, gate = bridge.hold(wait=0)
    cache_id = holder.result()["cache_id"]
    queued = [bridge.begin("queue", PROGRESS) for _ in range(127)]
    assert all(exchange.event()["method"] for exchange in queued)
    assert "128" in bridge.refusal("queue")
    assert site.cli("stop", cache_id).returncode == 0
    assert {exchange.result()["exit_code"] for exchange in queued} == {0}


def test_256_callers_with_the_token_are_served_and_the_next_gets_503(bridge):
    callers = [
        bridge.connect(bridge.head({"Content-Length": len(PING), "Expect": "100-continue"}))
        for _ in range(256)
    ]
    assert all(b" 100 " in caller.socket.recv(100) for caller in callers)
    bridge.post(PING).error(503)
    for caller in callers:
        caller.socket.sendall(PING)
    assert all(caller.json()["result"] == {} for caller in callers)
    until(lambda: bridge.post(PING).status == 200, "room for another")


@pytest.mark.skipif(not FULL, reason="takes minutes; see `make test-faults`")
def test_32768_runs_are_cached_and_the_next_displaces_the_oldest(site, bridge):
    def cache(_):
        return bridge.call("true", cache=True)["cache_id"]

    first, second = cache(0), cache(1)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(cache, range(32768 - 2)))) == 32768 - 2
    assert bridge.call("true", cache_id=first)["exit_code"] == 0
    cache(0)
    assert "expired" in bridge.refusal("true", cache_id=first)
    assert bridge.call("true", cache_id=second)["exit_code"] == 0
    assert len({file.stem for file in site.state.glob("runs/*")}) == 32768
