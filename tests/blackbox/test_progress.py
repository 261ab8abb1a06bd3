"""Event streams, progress and cancellation."""

import re

import pytest
from rig import PROGRESS, alive, held, sh, until
from wire import LEGACY, MODERN, in_revision, notification, tool_call

COMMANDS = {"hold": held(), "true": ["true"]}


def session(name):
    return {"Mcp-Session-Id": name, "MCP-Protocol-Version": LEGACY[0]}


def cancel(bridge, request_id, fields):
    exchange = bridge.post(notification("notifications/cancelled", requestId=request_id), fields)
    assert (exchange.status, exchange.body) == (202, b"")


def outlasts_a_tick(exchange):
    """Whether a call goes on for two more progress notifications."""
    return all((exchange.event() or {}).get("method") for _ in range(3))


@pytest.mark.parametrize("token", ["text", 9007199254740993])
def test_progress_rises_and_carries_the_token_the_time_and_the_latest_line(listen, token):
    exchange, gate = listen(COMMANDS).hold(meta={"progressToken": token})
    assert exchange.is_stream
    events = [exchange.event(), exchange.event()]
    assert {event["method"] for event in events} == {"notifications/progress"}
    first, second = (event["params"] for event in events)
    assert first["progressToken"] == second["progressToken"] == token
    assert second["progress"] > first["progress"]
    assert "started" in second["message"] and re.search(r"\b[1-9]\d*s\b", second["message"])
    gate.open()
    assert exchange.result() == {"stdout": "started\nfinished\n", "stderr": "", "exit_code": 0}


def test_progress_shows_a_clean_short_line(serve):
    script = (
        r"printf 'old\n'; head -c 90000 /dev/zero | tr '\0' x; printf '\n1%%\r\033[1m\"new\377\n'; sleep 60"
    )
    exchange = serve({"noisy": sh(script)}).begin("noisy", PROGRESS)
    text = until(lambda: "new" in (text := exchange.event()["params"].get("message", "")) and text)
    assert '"new\ufffd' in text and len(text) < 1000
    assert not any(part in text for part in ("old", "\033", "1%"))


def test_stream_without_a_token_carries_only_comments(site, serve):
    gate = site.gate()
    exchange = serve(COMMANDS).post(tool_call("hold", args=gate.args), session("one"))
    assert exchange.is_stream and exchange.line().startswith(b":")
    gate.open()
    assert [sorted(sent) for sent in exchange.messages()] == [["id", "jsonrpc", "result"]]


@pytest.mark.parametrize("accept", ["application/json", "*/*", None])
def test_client_that_asks_for_no_stream_gets_plain_json_however_long_it_takes(listen, accept):
    exchange = listen({"slow": ["sleep", "0.4"]}).post(tool_call("slow", PROGRESS), {"Accept": accept})
    assert not exchange.is_stream
    assert exchange.result()["exit_code"] == 0


def test_bare_call_gets_plain_json_whatever_it_accepts(serve):
    assert not serve({"slow": ["sleep", "0.4"]}).begin("slow").is_stream


def test_closing_the_stream_cancels_a_modern_call_and_its_whole_tree(site, listen):
    bridge = listen({**COMMANDS, "tree": sh("setsid sleep 300 & echo started; echo $! >child.pid; wait")})
    exchange = bridge.post(*in_revision(MODERN, tool_call("tree", PROGRESS)))
    child = site.pid("child")
    exchange.event()
    exchange.close()
    (record,) = site.audit(1)
    assert (record["outcome"], record["stdout"]) == ("cancelled", "started\n")
    assert not alive(child)
    until(lambda: not bridge.begin("true").json()["result"].get("isError"), "the lock")


def test_closing_the_stream_does_not_cancel_an_older_call(site, listen):
    bridge, gate = listen({**COMMANDS, "wait": held(lock="other")}), site.gate()
    exchange = bridge.post(tool_call("hold", PROGRESS, args=gate.args), session("one"))
    exchange.event()
    exchange.close()
    clock, _ = bridge.hold("wait", "b", PROGRESS)
    assert outlasts_a_tick(clock) and clock.event()
    gate.open()
    assert [(each["outcome"], each["stdout"]) for each in site.audit(1)][-1:] == [
        ("completed", "started\nfinished\n")
    ]


@pytest.mark.parametrize("request_id", [7, "seven"])
def test_notification_cancels_an_older_call_from_any_listener(site, listen, request_id):
    bridge, gate = listen(COMMANDS), site.gate()
    exchange = bridge.post({**tool_call("hold", PROGRESS, args=gate.args), "id": request_id}, session("one"))
    command = gate.wait()
    exchange.event()
    cancel(site.listen("socat"), request_id, session("one"))
    assert not any("result" in sent and not sent["result"].get("isError") for sent in exchange.messages())
    assert site.outcomes(1) == ["cancelled"]
    assert not alive(command)
    assert bridge.call("true")["exit_code"] == 0


def test_cancellation_reaches_only_its_own_session_and_id(site, serve):
    bridge, gate = serve(COMMANDS), site.gate()
    exchange = bridge.post({**tool_call("hold", PROGRESS, args=gate.args), "id": 7}, session("one"))
    gate.wait()
    for request_id, fields in [(7, session("two")), (7, {}), (8, session("one")), ("7", session("one"))]:
        cancel(bridge, request_id, fields)
    assert outlasts_a_tick(exchange)
    gate.open()
    assert exchange.result()["exit_code"] == 0


@pytest.mark.parametrize("revision", [MODERN, LEGACY[0]])
def test_cancelling_a_wait_ends_only_the_wait(site, listen, revision):
    bridge = listen(COMMANDS)
    started, gate = bridge.hold(wait=0)
    cache_id = started.result()["cache_id"]
    request, fields = in_revision(revision, tool_call("hold", PROGRESS, cache_id=cache_id))
    waiting = bridge.post(request, {**session("one"), **fields})
    waiting.event()
    if revision != MODERN:
        cancel(bridge, request["id"], session("one"))
        waiting.messages()
    waiting.close()
    assert site.outcomes(2) == ["running", "cancelled"]
    assert alive(gate.wait())
    gate.open()
    assert bridge.call("hold", cache_id=cache_id)["exit_code"] == 0


def test_cancelled_call_leaves_the_queue_without_running(site, serve):
    bridge = serve({**COMMANDS, "touch": {"command": ["touch", "ran"], "queue": 60}})
    holder, gate = bridge.hold()
    request = tool_call("touch", PROGRESS)
    queued = bridge.post(request, session("one"))
    queued.event()
    cancel(bridge, request["id"], session("one"))
    assert site.outcomes(1) == ["cancelled"]
    gate.open()
    holder.result()
    assert bridge.call("true")["exit_code"] == 0
    assert not (site.project / "ran").exists()
