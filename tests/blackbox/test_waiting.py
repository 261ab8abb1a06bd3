"""Runs that outlive their call: wait, stop and max_wait."""

import signal

from rig import PROGRESS, alive, held, process_status, sh, until

COMMANDS = {"hold": held(), "true": ["true"]}


def detach(bridge, **options):
    """(cache_id, gate) of a run that has been answered as running, and whose first line is captured."""
    exchange, gate = bridge.hold(wait=0, **options)
    cache_id = exchange.result()["cache_id"]
    until(lambda: bridge.call("hold", cache_id=cache_id, wait=0)["stdout"], "the first line")
    return cache_id, gate


def test_wait_answers_with_the_output_so_far_and_no_exit_code(listen):
    result = listen(COMMANDS).hold(wait=1)[0].result()
    assert (result["running"], result["stdout"]) == (True, "started\n")
    assert "exit_code" not in result and "cache_id" in result


def test_run_that_ends_within_its_wait_gives_a_plain_result(serve):
    assert serve(COMMANDS).call("true", wait=50) == {"stdout": "", "stderr": "", "exit_code": 0}


def test_run_goes_on_under_its_lock_and_any_listener_can_await_it(site, listen):
    bridge = listen(COMMANDS)
    cache_id, gate = detach(bridge)
    other = site.listen("socat" if bridge.listener == "serve" else "serve")
    assert other.refusal("true").startswith("Bridge is busy executing 'hold'.")
    assert other.call("hold", cache_id=cache_id, wait=0.2, pipe="sed s/st/ST/")["stdout"] == "STarted\n"
    waiters = [each.begin("hold", PROGRESS, cache_id=cache_id) for each in (bridge, other, other)]
    assert all(waiter.event()["method"] == "notifications/progress" for waiter in waiters)
    gate.open(3)
    for waiter in waiters:
        result = waiter.result()
        assert (result["stdout"], result["exit_code"]) == ("started\nfinished\n", 3)
        assert "running" not in result
        assert other.call("true")["exit_code"] == 0


def test_connection_ends_with_the_running_answer(listen):
    exchange, gate = listen(COMMANDS).hold(wait=0)
    assert b"running" in exchange.socket.makefile("rb").read()
    assert alive(gate.wait())


def test_run_goes_on_under_its_timeout(site, listen):
    bridge = listen({"hold": held(timeout=4)})
    exchange, gate = bridge.hold(wait=0)
    text = bridge.refusal("hold", cache_id=exchange.result()["cache_id"])
    assert text.startswith("Command 'hold' timed out after 4s") and "started" in text
    assert not alive(gate.wait())
    assert site.outcomes().count("timeout") == 1


def test_max_wait_answers_a_caller_with_a_progress_token(listen):
    bridge = listen(COMMANDS, max_wait=1)
    exchange, gate = bridge.hold(meta=PROGRESS)
    cache_id = exchange.result()["cache_id"]
    assert bridge.call("hold", PROGRESS, cache_id=cache_id, wait=3600)["running"]
    gate.open()
    assert bridge.call("hold", cache_id=cache_id)["exit_code"] == 0


def test_script_without_token_or_wait_blocks_past_max_wait(listen):
    bridge = listen({"slow": sh("sleep 1.5; exit 1")}, max_wait=1)
    assert bridge.call("slow") == {"stdout": "", "stderr": "", "exit_code": 1}


def test_stop_ends_the_tree_logs_it_and_frees_the_lock_before_it_answers(site, listen):
    bridge = listen({**COMMANDS, "tree": sh("setsid sleep 300 & echo started; echo $! >a.pid; wait")})
    cache_id = bridge.call("tree", wait=0)["cache_id"]
    child = site.pid("a")
    waiter = bridge.begin("tree", PROGRESS, cache_id=cache_id)
    waiter.event()
    stopped = bridge.call("tree", cache_id=cache_id, stop=True)
    assert not alive(child)
    assert [record["stdout"] for record in site.audit() if record["outcome"] == "stopped"].count(
        "started\n"
    ) == 1
    assert bridge.call("true")["exit_code"] == 0
    for result in (stopped, waiter.result(), bridge.call("tree", cache_id=cache_id)):
        assert (result["stdout"], result["exit_code"]) == ("started\n", -signal.SIGTERM)
        assert "stop" in " ".join(result["warnings"])


def test_stopped_run_never_looks_like_a_pass(site, serve):
    bridge = serve({"polite": sh("trap 'exit 0' TERM; echo $$ >a.pid; sleep 300 & wait")})
    cache_id = bridge.call("polite", wait=0)["cache_id"]
    site.pid("a")
    assert bridge.call("polite", cache_id=cache_id, stop=True)["exit_code"] != 0


def test_stop_kills_a_command_that_ignores_term(site, serve):
    bridge = serve({"deaf": sh("trap '' TERM; echo $$ >a.pid; exec sleep 300")})
    cache_id = bridge.call("deaf", wait=0)["cache_id"]
    command = site.pid("a")
    assert bridge.call("deaf", cache_id=cache_id, stop=True, wait=0)["exit_code"] < 0
    assert not alive(command)


def test_stop_of_a_finished_run_gives_its_real_result_and_spares_the_next(serve):
    bridge = serve(COMMANDS)
    cache_id = bridge.call("true", cache=True)["cache_id"]
    holder, gate = bridge.hold()
    assert bridge.call("true", cache_id=cache_id, stop=True)["exit_code"] == 0
    gate.open()
    assert holder.result()["exit_code"] == 0


def test_stop_without_a_cache_id_runs_nothing(site, serve):
    assert "cache_id" in serve({"touch": ["touch", "ran"]}).refusal("touch", stop=True)
    assert not (site.project / "ran").exists()


def test_running_and_waiting_handlers_wake_only_to_report_progress(serve):
    bridge = serve(COMMANDS)
    cache_id, _ = detach(bridge)
    waiter = bridge.begin("hold", PROGRESS, cache_id=cache_id)
    waiter.event()
    until(lambda: len(bridge.handlers()) == 2, "the other handlers to exit")
    pids = [bridge.process.pid, *bridge.handlers()]

    def wakings():
        kinds = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
        return sum(int(process_status(pid)[kind]) for pid in pids for kind in kinds)

    before = wakings()
    assert waiter.event() and waiter.event()
    assert wakings() - before < 20
