"""The pipe language, through `cmdbridge filter`."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from rig import BINARY

MIB = 1 << 20
COMMON_PIPES = [
    line
    for line in Path(__file__).with_name("pipes.txt").read_text().splitlines()
    if not line.startswith("#")
]
REPORT = """\
=== RUN   TestLogin{n}
    login_test.go:{n}: Timeout after {n} ms → naïve
  --- FAIL: TestLogin{n} ({n}.02s)
--- PASS: TestCart{n} (0.{n}s)
--- PASS: TestOrder{n} ({n}.50s)

src/app{n}.ts:3:7: error TS{n:04}: it's "$5" | a\\b
src/app.py:{n}:1: E{n:03} warning\tunused
=== FAILURES ===
E   AssertionError: {n} != 0
=== short test summary info ===
FAIL\tpkg/{n}
ok  \tpkg/cart
"""
LOG = "".join(REPORT.format(n=n * 7 % 40) for n in range(60)).encode() + b"panic: no final newline"


def run_filter(*arguments, text=b"", **options):
    return subprocess.run([BINARY, "filter", *arguments], input=text, capture_output=True, **options)


def filtered(pipe, text=LOG):
    done = run_filter(pipe, text=text)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def in_shell(pipe):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    return subprocess.run(
        ["bash", "-c", f"cat {pipe}"], input=LOG, capture_output=True, env=environment
    ).stdout


def filter_stream(producer, pipe, memory):
    """Filters a shell command's output, with a cap on the filter's private memory."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))

    with subprocess.Popen(["sh", "-c", producer], stdout=subprocess.PIPE) as source:
        return run_filter(pipe, text=None, stdin=source.stdout, preexec_fn=cap, timeout=120)


@pytest.mark.parametrize("pipe", COMMON_PIPES)
def test_common_pipes_give_the_bytes_of_the_gnu_tools(pipe):
    assert filtered(pipe) == in_shell(pipe) != b""


@pytest.mark.parametrize(
    "pipe",
    [
        r"""| grep "it's \"\$5\" | a\\\\b" """,
        r"""| grep it\'s\ '"'\$5""",
        r'| grep -E "unused$|cart$"',
        r"| cut -d$'\t' -sf2",
        "|grep FAIL|\n  tail -3\n",
        "| grep \\\n  FA\\\nIL",
        "| grep FAIL 2>/dev/null | head -3 2>&1",
        "| grep FAIL -n -12 -A1 -m 2 -",
        "| grep -10 -e panic --color=never --line-buffered",
        "| grep -- '--- FAIL'",
        "| egrep 'panic|TS0007' | fgrep -v '$5.'",
        "| head -c 1k | tail +3",
        r"| sed -n '\,pkg/7,{s,/[0-9/],\,&,p;=} # a comment'",
        r"| sed -n 's/[/]cart/\//p;s|pkg\|x|y|p'",
        r"| sed -En '/^ok/s/(x)?(pkg)/[\1|\2]/p'",
    ],
)
def test_quoting_and_spelling_are_read_as_the_shell_and_the_tools_read_them(pipe):
    assert filtered(pipe) == in_shell(pipe) != b""


@pytest.mark.parametrize(
    ("short", "standard"),
    [("head 20", "| head -20"), ("tail 100", "| tail -100"), (r"grep -E 'TS\d{3}7'", "| grep 'TS[0-9]*7:'")],
)
def test_short_forms_mean_the_standard_ones(short, standard):
    assert filtered(short) == in_shell(standard) != b""


@pytest.mark.parametrize(
    ("pipe", "words"),
    [
        ("2>&1 | tee out.log", ["'tee'", "grep, egrep, fgrep, head, tail, sed, cut, sort, uniq, wc, cat"]),
        ("2>&1 | python3 -c 'print(1)'", ["'python3'", "grep"]),
        ("grep FAIL /etc/passwd", ["'/etc/passwd'", "file"]),
        ("grep -e FAIL log", ["'log'", "file"]),
        ("grep FAIL > out.log", ["'>'", "2>&1"]),
        ("2>errors", ["'>'", "2>/dev/null"]),
        ("2>&12", ["'>&'"]),
        ("grep x < in", ["'<'"]),
        ('grep "$(id)"; true', ["'$('", "single quotes"]),
        ("grep `id`", ["'`'"]),
        ("grep $HOME", ["'$H'"]),
        ("grep a; true", ["';'"]),
        ("grep a || true", ["'||'"]),
        ("grep a && true", ["'&&'"]),
        ("grep (a)", ["'('", "quote"]),
        ("grep #a", ["'#'", "quote"]),
        ("grep a\ntail", ["newline"]),
        ("grep 'a", ["never closed"]),
        (r"grep $'\q'", ["$'...'"]),
        ("grep a |", ["stage is missing"]),
        ("grep a | 2>&1", ["stage is missing"]),
        ("grep", ["pattern is missing"]),
        ("grep -iP a", ["grep: -P", "-E -F -G"]),
        ("grep --include=x a", ["--include"]),
        ("grep --color=always a", ["--color=always"]),
        ("grep --count=2 a", ["--count takes no value"]),
        ("grep a -A", ["-A needs a value"]),
        ("grep a --context", ["--context needs a value"]),
        ("grep -A x a", ["'x'", "number"]),
        ("fgrep -E a", ["conflict"]),
        ("grep -E '('", ["grep: "]),
        ("tail -f", ["tail: -f", "-NUM -n -c"]),
        ("tail -5f", ["-5f"]),
        ("tail -n 5 6", ["'6'", "file"]),
        ("head -n many", ["'many'"]),
        ("cat -n", ["cat: -n", "no options"]),
        ("wc -L", ["wc: -L"]),
        ("wc -l log", ["'log'"]),
        ("sort -o out", ["sort: -o"]),
        ("sort -k1V", ["'1V'"]),
        ("sort -k0", ["'0'"]),
        ("sort -nh", ["conflict"]),
        ("sort -t: -t,", ["two separators"]),
        (r"sort -t '\t'", ["delimiter", r"$'\t'"]),
        ("uniq - out", ["'out'"]),
        ("cut -d:", ["list is missing"]),
        ("cut -f3-1", ["'3-1'"]),
        ("cut -f1 -c1", ["two lists"]),
        ("cut -d: -c1", ["-f"]),
        ("sed", ["script is missing"]),
        ("sed -e p -E", ["-E", "first"]),
        ("sed -i p", ["sed: -i"]),
        ("sed 'w out'", ["'w'", "p d q"]),
        ("sed '1e id'", ["'e'"]),
        ("sed s/a/b/e", ["'e'"]),
        ("sed 's/a/b/w out'", ["'w'"]),
        (r"sed 's/a/\U&/'", [r"\U"]),
        (r"sed 's/a/\1/'", [r"\1", "group"]),
        ("sed s/a/b", ["closing /"]),
        ("sed '/[a/p'", ["closing ]"]),
        ("sed 0p", ["line 0"]),
        ("sed 1,p", ["range"]),
        ("sed 1,2q", ["one address"]),
        ("sed 5", ["command is missing"]),
        ("sed pp", ["follows a command"]),
        ("sed '{p'", ["never closed"]),
        ("sed 'p}'", ["closes nothing"]),
    ],
)
def test_what_is_not_supported_is_refused_by_name(pipe, words, tmp_path):
    done = run_filter(pipe, text=LOG, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, b"")
    assert [word for word in words if word not in done.stderr.decode()] == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("pipe", "text", "expected"),
    [
        ("grep -wxo 'a.'", "ab\nab ab\n", "ab\n"),
        ("grep -vxo -m1 -A2 'a.'", "x\ncac\nab\n", "ab\n"),
        ("sort -n -k1.4", "abc1\n😀2\n", "😀2\nabc1\n"),
        ("sed 's/x*/-/g'", "é→\n", "-é-→-\n"),
    ],
)
def test_faults_of_the_gnu_tools_are_not_copied(pipe, text, expected):
    assert filtered(pipe, text.encode()).decode() == expected


def test_input_is_cleaned_before_the_pipe_unless_it_is_raw():
    text = b"\033[31mFAIL\033[0m \205\r\n"
    assert filtered("grep ^FAIL", text) == "FAIL \ufffd\n".encode()
    assert run_filter("--raw", "grep FAIL", text=text).stdout == text


def test_a_character_that_is_cut_becomes_a_replacement():
    assert filtered("head -c 4", "→→".encode()).decode() == "→\ufffd"


def test_head_ends_an_endless_input():
    assert filter_stream("yes", "grep y | head -2", 16 * MIB).stdout == b"y\ny\n"


def test_grep_and_tail_stream_200_mb_in_16_mib():
    done = filter_stream("yes 'an X in a line' | head -c 200000010", "2>&1 | grep X | tail", 16 * MIB)
    assert done.stdout == b"an X in a line\n" * 10


def test_a_line_just_under_the_memory_limit_is_filtered():
    assert filter_stream(f"head -c {255 * MIB} /dev/zero", "cut -c1-2", 600 * MIB).stdout == b"\0\0\n"


@pytest.mark.parametrize(
    ("producer", "pipe"),
    [
        ("yes a line", "sort"),
        ("yes a line", "tail -n 999999999"),
        ("yes a line", "grep -B 999999999 FAIL"),
        ("cat /dev/zero", "grep FAIL"),
        ("echo a", "sed '" + "s/.*/&&&&&&&&&&&&&&&&/;" * 9 + "'"),
    ],
)
def test_holding_too_much_is_an_error_that_states_the_limit(producer, pipe):
    done = filter_stream(producer, pipe, 1024 * MIB)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"limit of 256 MiB in memory" in done.stderr


@pytest.mark.parametrize(("length", "status"), [(4 * MIB - 1, 0), (4 * MIB, 1)])
def test_patterns_share_the_limit_on_a_line(length, status):
    done = run_filter("sed" + " -e /b/d" * 64, text=b"a" * length + b"\n")
    assert (done.returncode, b"limit of 4 MiB on a line" in done.stderr) == (status, bool(status))


def test_text_cannot_grow_without_bound():
    done = filter_stream("seq -f %01000g 1000", "sed 'p;p;p' | " * 8 + "wc -l", 64 * MIB)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"grew by more than the limit of 256 MiB" in done.stderr
