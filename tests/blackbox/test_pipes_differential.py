"""Generated pipes give the bytes that the GNU tools give.

PIPE_CASES sets how many cases run, and PIPE_SEED the first one's number. A failure names its own
number, so PIPE_SEED=NUMBER PIPE_CASES=1 runs it again.
"""

import itertools
import os
import resource
import shlex
import shutil
import signal
import subprocess
from subprocess import PIPE

from pipe_maker import Maker
from rig import BINARY

CASES = int(os.environ.get("PIPE_CASES", "1500"))
SEED = int(os.environ.get("PIPE_SEED", "1"))
GNU_CPU_SECONDS = 1
UNJUDGED = "the GNU tools were too slow"
TOOLS = {name: shutil.which(name) for name in ["grep", "sed", "head", "tail", "sort", "cut", "uniq", "wc"]}


def run_gnu(stages, text):
    """None if a tool runs out of time, as glibc's matcher can for minutes on one long line."""
    for name, *arguments in stages:
        argv = [TOOLS[name], *["-a"] * (name == "grep"), *arguments]
        with subprocess.Popen(argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, env={"LC_ALL": "C.UTF-8"}) as tool:
            resource.prlimit(tool.pid, resource.RLIMIT_CPU, (GNU_CPU_SECONDS, GNU_CPU_SECONDS))
            text, errors = tool.communicate(text)
        if tool.returncode == -signal.SIGKILL:
            return None
        assert tool.returncode == 0 or (name, tool.returncode) == ("grep", 1), (argv, errors)
    return text


def difference(number, scratch):
    maker = Maker(number)
    text, stages, is_raw = maker.text(), maker.stages(), maker.random() < 0.5
    pipe = " | ".join(map(shlex.join, stages))
    expected = run_gnu(stages, text)
    if expected is None:
        return UNJUDGED
    if not is_raw:
        expected = expected.decode(errors="replace").encode()
    # From a file, every read but the last is of the full size.
    scratch.unlink(missing_ok=True)  # ext4 would flush a file that is truncated and written again
    scratch.write_bytes(text)
    with scratch.open("rb") as file:
        done = subprocess.run([BINARY, "filter", *["--raw"] * is_raw, pipe], stdin=file, capture_output=True)
    if (done.returncode, done.stdout) == (0, expected):
        return None
    same = len(os.path.commonprefix([done.stdout, expected]))
    near = slice(max(same - 30, 0), same + 50)
    return f"case {number}: {pipe}: {done.stdout[near]} is not {expected[near]} {done.stderr.decode()}"


def test_generated_pipes_give_the_bytes_of_the_gnu_tools(tmp_path):
    found = [difference(number, tmp_path / "input") for number in range(SEED, SEED + CASES)]
    differences = [description for description in found if description not in (None, UNJUDGED)]
    assert not differences, f"{len(differences)} of {CASES} differ:\n" + "\n".join(differences[:40])
    print(f"{found.count(None)} cases agree; in {found.count(UNJUDGED)}, {UNJUDGED}")
    assert found.count(UNJUDGED) <= CASES // 100


def test_every_combination_of_greps_options_gives_the_bytes_of_gnu_grep():
    """The judge is -F, whose matcher has none of the faults that the generator must avoid."""
    text = "ab\nx\nab ab\n\nAB\ncab-ab\nx\nab\né ab\nx\nx\nab".encode()
    choices = [["", f"-{letter}"] for letter in "voxwnc"]
    choices += [["", "-m0", "-m1", "-m3"], ["", "-A0", "-A1", "-A9"], ["", "-B1"]]
    for chosen in itertools.product(*choices):
        grep = ["grep", *filter(None, chosen), "ab"]
        done = subprocess.run([BINARY, "filter", shlex.join(grep)], input=text, capture_output=True)
        assert (done.returncode, done.stdout) == (0, run_gnu([[*grep, "-F"]], text)), grep
