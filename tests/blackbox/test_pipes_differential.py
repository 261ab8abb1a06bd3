"""Generated pipes give the bytes that the GNU tools give.

PIPE_CASES sets how many cases run, and PIPE_SEED the first one's number. A failure names its own
number, so PIPE_SEED=NUMBER PIPE_CASES=1 runs it again.
"""

import os
import shlex
import shutil
import subprocess

from pipe_maker import Maker
from rig import BINARY

CASES = int(os.environ.get("PIPE_CASES", "1500"))
SEED = int(os.environ.get("PIPE_SEED", "1"))
TOOLS = {name: shutil.which(name) for name in ["grep", "sed", "head", "tail", "sort", "cut", "uniq", "wc"]}


def run_gnu(stages, text):
    for name, *arguments in stages:
        argv = [TOOLS[name], *["-a"] * (name == "grep"), *arguments]
        done = subprocess.run(argv, input=text, capture_output=True, env={"LC_ALL": "C.UTF-8"})
        assert done.returncode == 0 or (name, done.returncode) == ("grep", 1), (argv, done.stderr)
        text = done.stdout
    return text


def difference(number, scratch):
    maker = Maker(number)
    text, stages, is_raw = maker.text(), maker.stages(), maker.random() < 0.5
    pipe = " | ".join(map(shlex.join, stages))
    expected = run_gnu(stages, text)
    if not is_raw:
        expected = expected.decode(errors="replace").encode()
    # From a file, every read but the last is of the full size.
    scratch.write_bytes(text)
    with scratch.open("rb") as file:
        done = subprocess.run([BINARY, "filter", *["--raw"] * is_raw, pipe], stdin=file, capture_output=True)
    if (done.returncode, done.stdout) == (0, expected):
        return None
    same = len(os.path.commonprefix([done.stdout, expected]))
    near = slice(max(same - 30, 0), same + 50)
    return f"case {number}: {pipe}: {done.stdout[near]} is not {expected[near]} {done.stderr.decode()}"


def test_generated_pipes_give_the_bytes_of_the_gnu_tools(tmp_path):
    found = (difference(number, tmp_path / "input") for number in range(SEED, SEED + CASES))
    differences = [description for description in found if description]
    assert not differences, f"{len(differences)} of {CASES} differ:\n" + "\n".join(differences[:40])
