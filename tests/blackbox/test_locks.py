"""Locks, sharing and queues."""

from concurrent.futures import ThreadPoolExecutor

from rig import PROGRESS, held, kill, sh, until
from wire import tool_call

BUSY = "Bridge is busy executing 'hold'. Retry after it completes."


def enqueue(bridge, tool, name):
    """(exchange, gate) of a call that is known to be waiting, since it has reported progress."""
    gate = bridge.site.gate(name)
    exchange = bridge.begin(tool, PROGRESS, args=gate.args)
    assert exchange.event()["method"] == "notifications/progress"
    assert not gate.reached
    return exchange, gate


def finish(exchange, gate):
    gate.wait()
    gate.open()
    assert exchange.result()["exit_code"] == 0


def test_serve_and_socat_exclude_each_other(site, listen):
    bridge = listen({"hold": held(), "touch": ["touch", "ran"]})
    other = site.listen("socat" if bridge.listener == "serve" else "serve")
    running = bridge.hold()
    assert other.refusal("touch").startswith(BUSY)
    assert not (site.project / "ran").exists()
    assert list(other.tools()) == ["hold", "touch"]
    finish(*running)
    assert other.call("touch")["exit_code"] == 0


def test_next_call_is_never_refused_because_of_the_last(site, serve):
    bridges = [serve({"daemon": sh("sleep 60 >/dev/null 2>&1 & echo done")}), site.listen("socat")]
    assert all(bridge.call("daemon")["exit_code"] == 0 for bridge in bridges * 50)


def test_lock_is_free_while_a_slow_client_reads_its_reply(site, serve):
    bridge = serve({"big": sh("yes | head -c 20000000", max_output=0), "true": ["true"]})
    unread = bridge.post(tool_call("big"), {"Accept": None})
    assert unread.status == 200
    assert bridge.call("true")["exit_code"] == 0


def test_only_commands_with_the_same_lock_exclude_each_other(serve):
    true = {"command": ["true"]}
    bridge = serve(
        {
            "hold": held(lock="db"),
            "same": {**true, "lock": "db"},
            "other": {**true, "lock": "db2"},
            "plain": true,
        }
    )
    running = bridge.hold()
    assert bridge.refusal("same").startswith(BUSY)
    assert bridge.call("other")["exit_code"] == bridge.call("plain")["exit_code"] == 0
    finish(*running)


def test_readers_share_a_lock_but_not_with_a_writer(serve):
    bridge = serve({"read": held(read_only=True), "hold": held()})
    readers = [bridge.hold("read", name) for name in "ab"]
    for reader in readers:
        assert bridge.refusal("hold", args=["c"]).startswith("Bridge is busy executing 'read'.")
        finish(*reader)
    writer = bridge.hold("hold", "c")
    assert bridge.refusal("read", args=["d"]).startswith(BUSY)
    finish(*writer)


def test_waiters_are_served_in_order_across_listeners(site, serve):
    bridges = [serve({"hold": held(queue=60)}), site.listen("socat")]
    calls = [bridges[0].hold(name="first")]
    calls += [enqueue(bridges[at % 2], "hold", f"waiter{at}") for at in range(5)]
    while calls:
        calls[0][1].wait()
        assert not any(gate.reached for _, gate in calls[1:])
        finish(*calls.pop(0))


def test_waiting_writer_is_not_starved_by_later_readers(serve):
    commands = {
        "read": held(read_only=True, queue=60),
        "write": held(queue=60),
        "glance": held(read_only=True),
    }
    bridge = serve(commands)
    first = bridge.hold("read", "first")
    writer = enqueue(bridge, "write", "writer")
    later = [enqueue(bridge, "read", name) for name in "ab"]
    assert "busy" in bridge.refusal("glance", args=["c"])
    finish(*first)
    writer[1].wait()
    assert not any(gate.reached for _, gate in later)
    finish(*writer)
    assert all(gate.wait() for _, gate in later)


def test_call_that_gives_up_says_that_it_did_not_run_and_who_holds_the_lock(site, listen):
    bridge = listen({"hold": held(), "touch": {"command": ["touch", "ran"], "queue": 0.5}})
    running = bridge.hold()
    text = bridge.refusal("touch")
    assert text.startswith("Bridge is busy executing 'hold'.") and "not run" in text
    finish(*running)
    assert site.outcomes() == ["busy", "completed"]
    assert not (site.project / "ran").exists()


def test_queued_call_is_answered_within_max_wait_and_keeps_its_place(site, serve):
    bridge = serve({"hold": held(), "touch": {"command": ["touch", "ran"], "queue": 3600}}, max_wait=1)
    running = bridge.hold()
    answer = bridge.call("touch", PROGRESS)
    assert answer["running"] and "hold" in " ".join(answer["warnings"])
    assert not (site.project / "ran").exists()
    finish(*running)
    assert bridge.call("touch", cache_id=answer["cache_id"])["exit_code"] == 0
    assert (site.project / "ran").exists()


def test_time_in_the_queue_does_not_count_against_the_timeout(serve):
    bridge = serve({"hold": held(), "quick": sh("sleep 0.1", queue=60, timeout=2)})
    running = bridge.hold()
    queued = bridge.begin("quick", PROGRESS)
    assert all(queued.event()["method"] for _ in range(4))
    finish(*running)
    assert queued.result()["exit_code"] == 0


def test_killed_waiter_does_not_hold_up_the_queue(site, serve):
    bridge = serve({"hold": held(queue=60)})
    running = bridge.hold()
    _doomed, doomed_gate = enqueue(bridge, "hold", "doomed")
    waiter = bridge.handler_beside(running[1])
    last = enqueue(bridge, "hold", "last")
    kill(waiter)
    finish(*running)
    finish(*last)
    assert not doomed_gate.reached
    until(lambda: ["doomed"] in [record["args"] for record in site.audit()], "the killed call's record")


def test_queued_commands_never_overlap(site, serve):
    bridges = [serve({"alone": sh("mkdir inside && rmdir inside", queue=60)}), site.listen("socat")]
    with ThreadPoolExecutor(16) as pool:
        assert {
            result["exit_code"] for result in pool.map(lambda bridge: bridge.call("alone"), bridges * 100)
        } == {0}
