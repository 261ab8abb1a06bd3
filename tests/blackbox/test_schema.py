"""config/commands.schema.json must judge a file as the real parser does."""

import json
import re

import pytest
from jsonschema import Draft202012Validator
from rig import ROOT

SCHEMA = json.loads((ROOT / "config/commands.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
ENTRY, PARAM = SCHEMA["$defs"]["entry"], SCHEMA["$defs"]["param"]

# Each is also sound as a pattern, and "cat" as a pipe: the schema cannot judge those languages.
VALUES = [
    None,
    True,
    False,
    0,
    1,
    -1,
    1.5,
    2**21,
    2**32,
    2**60,
    "",
    "cat",
    "a b",
    "~",
    "0",
    "2M",
    "1.5 GiB",
    "2h",
    "2x",
]
VALUES += [[], ["cat"], [""], ["a=b"], [1], [None], {}, {"_": "cat"}, {"x": 1}, {"a=b": ""}]


def entry(**keys):
    return {"commands": {"t": {"command": ["x"], **keys}}}


def param(keys, name="p"):
    return entry(command=["x", f"{{{name}}}"], params={name: keys})


LEVELS = {
    "file": (SCHEMA, lambda keys: {**entry(), **keys}),
    "entry": (ENTRY, lambda keys: entry(**{"allow_extra_args": True, **keys})),
    "limits": (ENTRY["properties"]["limits"], lambda keys: entry(limits=keys)),
    "confine": (ENTRY["properties"]["confine"], lambda keys: entry(confine=keys)),
    "param": (PARAM, param),
}


def check(site, document):
    site.commands_file.write_text(json.dumps(document))
    result = site.cli("check")
    assert result.returncode in (0, 1)
    return result


def disagreements(site, documents):
    verdicts = [(it, check(site, it).returncode == 0) for it in documents]
    assert {valid for _, valid in verdicts} == {True, False}
    return [(it, valid) for it, valid in verdicts if valid != VALIDATOR.is_valid(it)]


def test_the_schema_is_one():
    assert SCHEMA["$schema"] == Draft202012Validator.META_SCHEMA["$id"]
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("level", LEVELS)
def test_both_know_the_same_keys_and_the_manual_has_them(site, level):
    schema, make = LEVELS[level]
    offered = check(site, make({"zzzzzzzz": 1})).stderr.partition("use one of")[2]
    assert set(re.findall(r"'(\w+)'", offered)) == set(schema["properties"])
    items = re.findall(r"(?m)^\.It Cm .*", (ROOT / "man/commands.json.5").read_text())
    assert set(schema["properties"]) <= set(" ".join(items).split())


def beyond_the_schema(key, value):
    """Pipes, a default's fit, and the range of a value that has a unit."""
    text = isinstance(value, str) and value
    return (key == "default_pipe" and text and text != "cat") or (
        key == "default" and value is not None and not text
    )


@pytest.mark.parametrize("level", LEVELS)
def test_both_take_the_same_values(site, level):
    schema, make = LEVELS[level]
    pairs = [(key, value) for key in [*schema["properties"], "_note", "$schema"] for value in VALUES]
    assert not disagreements(site, [make({key: it}) for key, it in pairs if not beyond_the_schema(key, it)])


def test_both_tie_a_params_keys_to_its_type(site):
    extras = [
        {},
        {"pattern": "a"},
        {"min": 1},
        {"max": 1},
        {"min": 0.5},
        {"values": ["a"]},
        {"values": []},
        {"flag": "-a"},
    ]
    documents = [param({"type": kind, **it}) for kind in PARAM["properties"]["type"]["enum"] for it in extras]
    documents += [param({"required": True, "default": "a"}), entry(allowed_args=["a"])]
    assert not disagreements(site, documents)


def test_both_take_the_same_names(site):
    names = [
        "a",
        "test:unit",
        "a.b-c_d",
        "9",
        "-a",
        "a b",
        "é",
        "",
        "_a",
        "pipe",
        *("a" * n for n in (64, 65, 128, 129)),
    ]
    documents = [{"commands": {name: {"command": ["x"]}}} for name in names]
    assert not disagreements(site, documents + [param({}, name) for name in names])


def test_the_examples_pass_both(site):
    manual = (ROOT / "man/commands.json.5").read_text()
    texts = [file.read_text() for file in (ROOT / "config/examples").glob("*.json")]
    texts += re.findall(r"(?ms)^\{$.*?^\}$", manual)
    assert len(texts) >= 5
    for document in map(json.loads, texts):
        VALIDATOR.validate(document)
        assert check(site, document).returncode == 0
