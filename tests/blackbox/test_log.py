"""cmdbridge log."""

import datetime
import json
import os
import subprocess

import pytest
from rig import BINARY, held, sh
from terminal import Screen, run_in_little_memory
from wire import PATIENCE

RUN = "0123abcd-0000-4000-8000-000000000000"
PREDECESSORS = {
    "timestamp": "2026-04-01T14:22:05.123456+00:00",
    "command": "run_tests",
    "args": ["--tb=short", "a b"],
    "exit_code": 1,
    "duration_ms": 2310,
    "stdout": "😀 failed\n",
    "stderr": "oops\n",
    "stdout_bytes": 12,
    "stderr_bytes": 5,
    "rejected": False,
    "rejection_reason": None,
}


def line(**changes):
    return json.dumps(PREDECESSORS | changes) + "\n"


def append(site, *lines):
    site.log.parent.mkdir(exist_ok=True)
    with site.log.open("a", newline="") as log:
        log.writelines(lines)


def selected(site, *args, env=None):
    done = site.cli("log", "--json", *args, env=env)
    assert done.returncode == 0, done.stderr
    return [json.loads(it)["command"] for it in done.stdout.splitlines()]


def test_the_bridges_own_records_are_listed_and_shown(serve):
    bridge = serve({"t": sh("echo out; echo err >&2; exit 3", allow_extra_args=True)})
    run = bridge.call("t", args=["x"], pipe="head -1", cache=True)["cache_id"]
    bridge.call("t", cache_id=run)
    bridge.refusal("t", args=["a;b"])
    heading, ran, reread, refused = (row.split() for row in bridge.site.cli("log").stdout.splitlines())
    assert heading == ["TIME", "ID", "OUTCOME", "EXIT", "TOOK", "OUTPUT", "COMMAND"]
    assert ran[2:5] + ran[6:] == [run[:8], "completed", "3", "8B", "t", "x", "|", "head", "-1"]
    assert (reread[3], refused[3]) == ("cache_read", "rejected")
    for name in (run, run[:8]):
        shown = bridge.site.cli("log", name)
        assert (shown.stdout, shown.stderr, shown.returncode) == ("out\n", "err\n", 0)
    assert bridge.site.cli("log", "--json").stdout == bridge.site.log.read_text()


def test_the_predecessors_records_are_read(site):
    refusal = {"exit_code": None, "args": None, "rejected": True, "rejection_reason": "No."}
    append(site, line(), line(**refusal, stdout=None, stderr=None))
    assert site.cli("log", env={"TZ": "UTC-2"}).stdout.splitlines()[1:] == [
        "2026-04-01 16:22:05  L1        completed        1     2.3s     17B  run_tests --tb=short 'a b'",
        "2026-04-01 16:22:05  L2        rejected         -     2.3s     17B  run_tests  # No.",
    ]
    first, second = site.cli("log", "L1"), site.cli("log", "L2")
    assert (first.stdout, first.stderr, second.stderr) == ("😀 failed\n", "oops\n", "No.\n")


@pytest.mark.parametrize(
    ("args", "commands"),
    [
        (["--command", "a"], ["a"]),
        (["--outcome=timeout"], ["ab"]),
        (["--since", "2026-05-01"], ["ab", "now"]),
        (["--until", "2026-05-01"], ["a"]),
        (["--since", "2026-05-01 02:00", "--until", "2026-05-01T00:00:01Z"], ["ab"]),
        (["--since", "2026-05-01T00:00:00-00:01"], ["now"]),
        (["--since", "1h"], ["now"]),
        (["--since", "1h", "--command", "a"], []),
    ],
)
def test_filters_select_records(site, args, commands):
    now = datetime.datetime.now(datetime.UTC).isoformat()
    later = line(command="ab", timestamp="2026-05-01T00:00:00.000Z", outcome="timeout")
    append(site, line(command="a"), later, line(command="now", timestamp=now))
    assert selected(site, *args, env={"TZ": "UTC-2"}) == commands


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["--outcome", "passed"], "completed"),
        (["--since", "yesterday"], "15m"),
        (["--since", "2026-02-30"], "15m"),
        (["--until", "01-02-2026"], "15m"),
        (["run_tests"], "--command"),
        (["--colour"], "usage"),
    ],
)
def test_wrong_usage_names_the_remedy(site, args, remedy):
    done = site.cli("log", *args)
    assert done.returncode == 2 and remedy in done.stderr


def test_a_missing_log_or_run_is_an_error(site):
    done = site.cli("log")
    assert done.returncode == 1 and str(site.log) in done.stderr
    append(site, line(run_id=RUN, outcome="running", stdout="", stderr=""))
    assert "no record" in site.cli("log", "ffffffff").stderr
    done = site.cli("log", RUN)
    assert done.returncode == 1 and "--follow" in done.stderr


def test_a_damaged_line_is_reported_and_hides_no_other(site):
    append(site, line(command="a"), line()[:150] + "\n", "[" * 100000 + "\n", line(command="b"))
    assert selected(site) == ["a", "b"]
    assert [it.split(":")[2] for it in site.cli("log").stderr.splitlines()] == ["2", "3"]


def test_a_log_that_an_editor_saved_is_read(site):
    append(site, "\ufeff", line(command="a").replace("\n", "\r\n"), " \r\n", line(command="b").strip())
    assert selected(site) == ["a", "b"]
    assert site.cli("log").stderr == ""


@pytest.mark.parametrize("args", [[], ["L1"], ["--json"]])
def test_no_record_can_control_the_terminal(site, args):
    text = "é\x1b]0;title\x07\x9b2J\r\u202e"
    fields = ["command", "stdout", "stderr", "pipe", "outcome", "run_id", "rejection_reason", "exit_code"]
    record = PREDECESSORS | dict.fromkeys(fields, text) | {"args": [text], "params": {text: text}}
    append(site, json.dumps(record, ensure_ascii=False) + "\n")
    screen = Screen(site, "log", *args)
    assert screen.finish() == 0
    shown = screen.shown.decode().replace("\r\n", "")
    assert "é" in shown and "title" in shown and shown.isprintable()


def test_memory_does_not_grow_with_a_record(site):
    output = 'a "quoted" line\n' * 2_500_000
    append(site, line(stdout=output, stderr=""), line())
    assert run_in_little_memory(site, "log") < 1000
    assert run_in_little_memory(site, "log", "L1") == len(output)
    assert run_in_little_memory(site, "log", "--json") == site.log.stat().st_size


def test_following_sees_each_record_once_across_rotations(site):
    follower = site.spawn(["timeout", str(PATIENCE), BINARY, "log", "-f", "--json"], stdout=subprocess.PIPE)

    def expect(command):
        assert json.loads(follower.stdout.readline())["command"] == command

    append(site, line(command="first"), line(command="in two writes")[:50])
    expect("first")
    append(site, line(command="in two writes")[50:])
    expect("in two writes")
    with site.log.open("a") as renamed:
        os.rename(site.log, f"{site.log}.1")
        append(site, line(command="after a rename"))
        expect("after a rename")
        renamed.write(line(command="late"))
    expect("late")
    site.log.write_text(line(command="cut"))
    expect("cut")
    follower.stdout.close()
    assert follower.wait(PATIENCE) == 0


def test_following_a_run_ends_with_its_output(serve):
    bridge = serve({"t": held()})
    gate = bridge.site.gate()
    run = bridge.call("t", args=gate.args, wait=0)["cache_id"]
    follower = bridge.site.spawn([BINARY, "log", "--follow", run], stdout=subprocess.PIPE)
    wait = bridge.begin("t", {"progressToken": 1}, cache_id=run)
    assert wait.is_stream
    wait.close()
    assert bridge.site.outcomes(2) == ["running", "cancelled"]
    gate.open()
    assert follower.communicate(timeout=PATIENCE)[0] == b"started\nfinished\n"
    assert follower.returncode == 0
