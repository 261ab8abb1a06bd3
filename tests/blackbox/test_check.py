"""`cmdbridge check`, and commands.json as people save it."""

import json

import pytest
from rig import ROOT, sh

PREDECESSOR = {
    "default_timeout": 60,
    "commands": {
        "run_tests": {
            "command": ["echo", "café", "{}"],
            "allow_extra_args": True,
            "cwd": "/",
            "timeout": 120,
        },
        "run_lint": {"command": ["true"], "allow_extra_args": False, "cwd": "/", "timeout": None},
    },
}
TEXT = json.dumps(PREDECESSOR, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("  ", "\t") + "\n\n",
        json.dumps(PREDECESSOR),
    ],
    ids=["plain", "bom", "crlf", "tabs", "escaped"],
)
def test_the_predecessors_file_reads_the_same_however_it_is_saved(site, saved):
    site.commands_file.write_bytes(saved.encode())
    result = site.cli("check")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        f"{site.commands_file} is valid, with 2 commands",
        "  run_tests  echo 'café' {} [ARG...]  (timeout: 120s)",
        "  run_lint   true  (timeout: 60s)",
    ]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (TEXT.encode("utf-16"), ":1:1: the file is in UTF-16"),
        (TEXT.encode("utf-16-be"), ":1:1: the file is in UTF-16"),
        (TEXT.encode("cp1252"), ":7:13: invalid UTF-8"),
        (TEXT.replace("60,", "60, // seconds").encode(), ":2:26: JSON has no comments"),
        (TEXT.replace("120", "120,").encode(), ":12:21: JSON allows no trailing comma"),
        (TEXT.replace("run_lint", "run_tests").encode(), ":14:5: duplicate key 'run_tests'"),
        (
            TEXT.replace('"cwd"', '"cdw"').encode(),
            ":11:7: commands.run_tests.cdw: unknown key. Did you mean 'cwd'?",
        ),
    ],
    ids=["utf-16", "utf-16-be", "cp1252", "comment", "comma", "duplicate", "misspelt"],
)
def test_a_fault_is_named_with_its_place(site, saved, message):
    site.commands_file.write_bytes(saved)
    result = site.cli("check")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{site.commands_file}{message}" in result.stderr


def test_a_missing_file_points_to_init(site):
    result = site.cli("check")
    assert result.returncode == 1
    assert "cmdbridge init" in result.stderr


def test_what_cannot_start_here_is_a_warning(site):
    site.configure(
        {
            "fine": ["true"],
            "moved": {"command": ["true"], "cwd": "gone"},
            "hidden": {"command": ["true"], "env": {"PATH": "/nowhere"}},
            "again": {"command": ["true"], "env": {"PATH": "/nowhere"}},
            "unsplit": ["echo hello"],
            "spliced": sh("echo {word}", params={"word": {}}),
            "passed": {"command": ["sh", "-c", 'echo "$0"', "{word}"], "params": {"word": {}}},
        }
    )
    result = site.cli("check")
    warnings = dict(line.split(": ", 2)[1:] for line in result.stderr.splitlines())
    assert result.returncode == 0
    assert list(warnings) == ["moved", "hidden", "again", "unsplit", "spliced"]
    assert f"{site.project}/gone" in warnings["moved"]
    assert "PATH=/nowhere" in warnings["hidden"]
    assert "as above" in warnings["again"]
    assert "its own string" in warnings["unsplit"]
    assert "inside a shell script" in warnings["spliced"]


def test_a_dry_run_shows_the_call_and_changes_nothing(site):
    (site.project / "tree").mkdir()
    params = {"n": {"type": "integer"}, "quiet": {"type": "boolean", "flag": "-c"}}
    entry = {
        "command": ["touch", "{quiet}", "made{n}"],
        "params": params,
        "allow_extra_args": True,
        "allow_cwd": True,
    }
    site.configure({"t": entry})
    result = site.cli(
        "check", "t", "--param", "n=3", "--cwd=tree", "--pipe", "tail -1", "--", "it's", "", "--port"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert (
        result.stdout == f"argv: touch made3 'it'\\''s' '' --port\ncwd: {site.project}/tree\npipe: tail -1\n"
    )
    assert not list((site.project / "tree").iterdir())
    assert not site.state.exists()


def test_a_dry_run_is_refused_in_the_words_of_a_live_call(serve):
    bridge = serve({"t": {"command": ["echo"], "allow_extra_args": True, "allowed_args": ["-v"]}})
    env = {"BRIDGE_URL": bridge.url}
    dry, live = (bridge.site.cli(command, "t", "--", "-x", env=env) for command in ("check", "call"))
    assert (dry.returncode, dry.stdout) == (1, "")
    assert "/-v/" in dry.stderr
    assert dry.stderr in live.stderr


def test_control_characters_do_not_reach_the_terminal(site):
    site.configure({"t": {"command": ["echo", "\x1b[2J"], "allow_extra_args": True}})
    for args in ([], ["t", "--", "\x1b[2J"], ["t", "--", "\x1b[2J;"], ["\x1b[2J"]):
        result = site.cli("check", *args)
        assert "[2J" in result.stdout + result.stderr
        assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["u"], 1, "no tool 'u'"),
        (["t", "-x"], 2, "go after --"),
        (["t", "file"], 2, "go after --"),
        (["t", "--pipe"], 2, "usage:"),
        (["--pipe", "cat"], 2, "usage:"),
        (["t", "--param", "n"], 2, "NAME=VALUE"),
        (["t", "--pipe", "cat", "--pipe", "cat"], 2, "duplicate key 'pipe'"),
        (["t", "--", b"\xff"], 2, "invalid UTF-8"),
    ],
)
def test_wrong_usage_is_explained(site, args, status, message):
    result = site.configure({"t": ["true"]}).cli("check", *args)
    assert result.returncode == status
    assert message in result.stderr


def test_the_served_example_works(site):
    site.commands_file.write_bytes((ROOT / "config/examples/commands.json").read_bytes())
    bridge = site.listen()
    assert bridge.call("hello")["stdout"] == "Hello from cmdbridge\n"
    assert bridge.call("count", pipe="tail -1")["stdout"] == "100000\n"
    assert bridge.call("list")["stdout"] == "commands.json\n"
    assert bridge.call("slow", seconds=1)["stdout"] == "step 1\n"
