"""What the benchmark's commands print."""

import random
from collections.abc import Callable
from pathlib import Path

from harness import Json

WORDS = ["user", "order", "cart", "token", "session", "parser", "cache", "invoice", "report", "search"]


def test_log(size: int, seed: int) -> str:
    """Text shaped like a verbose test and build run."""
    rng = random.Random(seed)
    lines, total = [], 0
    while total < size:
        a, b, c = rng.choices(WORDS, k=3)
        test = f"tests/test_{a}.py::test_{b}_{c}[{rng.randrange(999)}]"
        roll = rng.random()
        if roll < 0.01:
            line = f"E   AssertionError: expected \"{a}\" but got '{b}' in C:\\{c} → naïve"
        elif roll < 0.02:
            line = f"src/{a}/{b}.py:{rng.randrange(900)}:{rng.randrange(80)}: warning: unused name `{c}`"
        else:
            line = f"{test} {'FAILED' if roll < 0.03 else 'PASSED'} [{rng.randrange(100):3}%]"
        lines.append(line)
        total += len(line) + 1
    return "\n".join(lines) + "\n"


# Other kinds of output, each made from a test log.
KINDS: dict[str, Callable[[str], str]] = {
    "colour": lambda log: log.replace("PASSED", "\x1b[32mPASSED\x1b[0m").replace(
        "tests/", "\x1b[1mtests/\x1b[m"
    ),
    "controls": lambda log: log.replace("_", "\x01").replace("::", "\t\x07").replace("\n", "\r\n"),
    "non-ASCII": lambda log: log.replace("test", "тест").replace("PASSED", "成功✅"),
    "one-line": lambda log: log.replace("\n", " ") + "\n",
}


def make_config(folder: Path, seed: int) -> Json:
    large = test_log(20_000_000, seed)
    texts = {
        "small": test_log(4_000, seed),
        "medium": test_log(1_000_000, seed),
        "tenth": test_log(2_000_000, seed),
        "large": large,
        **{kind: change(large) for kind, change in KINDS.items()},
    }
    commands = {"noop": ["true"]}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")
        commands[name] = ["cat", str(folder / name)]
    commands["tenfold"] = ["cat", *[str(folder / "large")] * 10]
    return {
        "max_output": 0,
        "commands": {n: {"command": argv, "cwd": str(folder)} for n, argv in commands.items()},
    }


def only(config: Json, *names: str) -> Json:
    return {**config, "commands": {name: config["commands"][name] for name in names}}
