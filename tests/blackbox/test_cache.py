"""Reading a run's output again by its cache_id, and when that ends."""

import re
import uuid

import pytest
from rig import UUID, held, numbers, sh, until

COMMANDS = {"count": sh("echo >>runs; seq 5; echo err >&2; exit 2"), "hold": held(), "true": ["true"]}


def is_cached(bridge, tool, cache_id):
    return not bridge.begin(tool, cache_id=cache_id, pipe="head -1").json()["result"].get("isError")


def test_cache_id_refilters_from_any_listener_without_a_second_run(site, listen):
    first = listen(COMMANDS).call("count", cache=True, pipe="head -1")
    assert re.fullmatch(UUID, first["cache_id"]) and "cache_age_ms" not in first
    again = site.listen("socat").call("count", cache_id=first["cache_id"])
    assert again.pop("cache_age_ms") >= 0
    assert again == {"stdout": numbers(5), "stderr": "err\n", "exit_code": 2, "cache_id": first["cache_id"]}
    assert (site.project / "runs").read_text() == "\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, False),
        ({"cache": False}, False),
        ({"cache": True}, True),
        ({"pipe": "tail -1"}, True),
        ({"pipe": "2>/dev/null"}, True),
        ({"pipe": "wc -l"}, True),
        ({"pipe": "sed s/1/x/"}, True),
    ],
    ids=str,
)
def test_cache_id_is_given_when_asked_for_or_when_anything_is_left_out(serve, arguments, expected):
    assert ("cache_id" in serve(COMMANDS).call("count", **arguments)) == expected


def test_run_that_nobody_can_ask_for_leaves_no_file(site, serve):
    bridge = serve({"seq": {"command": ["seq", "300000"], "max_output": 0}})
    assert "cache_id" not in bridge.call("seq")
    until(lambda: not bridge.handlers(), "the handler to exit")
    assert not list(site.state.glob("runs/*"))


def test_cache_read_takes_no_lock(serve):
    bridge = serve(COMMANDS)
    cache_id = bridge.call("count", cache=True)["cache_id"]
    _holder, _gate = bridge.hold()
    assert bridge.call("count", cache_id=cache_id)["exit_code"] == 2


def test_cache_age_grows_with_time(serve):
    bridge = serve({**COMMANDS, "pause": ["sleep", "0.3"]})
    cache_id = bridge.call("count", cache=True)["cache_id"]
    bridge.call("pause")
    assert 300 <= bridge.call("count", cache_id=cache_id)["cache_age_ms"] < 120_000


@pytest.mark.parametrize("cache_id", [str(uuid.UUID(int=7, version=4)), "../token", "x" * 36, 7])
def test_unknown_cache_id_is_an_error_and_runs_nothing(site, serve, cache_id):
    assert "cache" in serve(COMMANDS).refusal("count", cache_id=cache_id).lower()
    assert not (site.project / "runs").exists()


def test_cached_run_expires_and_its_files_go(site, serve):
    bridge = serve(COMMANDS, cache_ttl=1)
    cache_id = bridge.call("count", cache=True)["cache_id"]
    until(lambda: not is_cached(bridge, "count", cache_id), "the run to expire")
    bridge.call("true", cache=True)
    until(lambda: not list(site.state.glob(f"runs/{cache_id}*")), "its files to go")


def test_oldest_finished_runs_make_room_and_a_running_one_stays(site, serve):
    commands = {"megabyte": sh("yes | head -c 1000000"), "hold": held(lock="other")}
    bridge = serve(commands, cache_size=3_500_000)
    running = bridge.hold(wait=0)[0].result()["cache_id"]
    ids = [bridge.call("megabyte")["cache_id"] for _ in range(6)]
    assert [is_cached(bridge, "megabyte", cache_id) for cache_id in ids] == [False] * 3 + [True] * 3
    assert sum(file.stat().st_size for file in site.state.glob("runs/*")) <= 3_500_000
    assert bridge.call("hold", cache_id=running, wait=0)["running"]


def test_cache_id_of_a_run_larger_than_the_cache_still_works(serve):
    bridge = serve({"seq": ["seq", "300000"]}, cache_size=1 << 20)
    assert bridge.call("seq", cache_id=bridge.call("seq")["cache_id"], pipe="wc -l")["stdout"] == "300000\n"
