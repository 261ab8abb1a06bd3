"""What the configuration adds to a box."""

import json

import pytest
from caller import PROMPTS

SKILL = "---\nname: {0}\ndescription: The {0}\n---\nText\n"


def add_program(caller, name, script):
    """A stand-in, through the user's own Dockerfile, for a program that cannot be downloaded here."""
    caller.write(caller.home / "stand-in" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    recipe = f"ARG BASE\nFROM $BASE\nCOPY {name} /usr/local/bin/\n"
    return str(caller.write(caller.home / "stand-in/Dockerfile", recipe))


def test_a_go_program_builds(user):
    user.configure(features=["go"], dockerfile=None)
    user.write("go.mod", "module example.test/hello\ngo 1.21\n")
    user.write("main.go", 'package main\nimport "fmt"\nfunc main() { fmt.Println(max(1, 2)) }\n')
    assert user.sh("go build && ./hello") == "2"
    assert "ok      gopls runs" in user.agentbox("check", status=None).stdout


def test_packages_are_installed(user):
    assert user.fails("tree")
    user.configure(packages=["tree"], dockerfile=None)
    assert "file.txt" in user.sh("tree")


@pytest.mark.parametrize("agent", PROMPTS)
def test_synced_files_reach_the_model_and_cannot_be_changed(anyone, internet, agent):
    source = anyone.folder.with_name("synced")
    anyone.write(source / "CLAUDE.md", "old rule")
    anyone.write(source / "skills/one/SKILL.md", SKILL.format("synced-skill"))
    anyone.write(source / "agents/one.md", SKILL.format("synced-agent"))
    anyone.write(source / "shared/guidelines/go.md", "guideline")
    anyone.write(source / ".credentials.json", "secret")
    anyone.configure(sync=str(source))
    box = anyone.sh("hostname")
    anyone.write(source / "CLAUDE.md", 'new "rule"\nin ünïcode')
    anyone.agentbox("sync")

    script = "cd /etc/claude-code; hostname; cat shared/guidelines/go.md; cat .credentials.json || true"
    attempts = [
        "echo >>CLAUDE.md",
        "rm CLAUDE.md",
        "rm -r .claude",
        "mv /etc/claude-code /etc/x",
        "rm ../codex/*",
    ]
    script += "".join(f"; ({attempt}) && echo '{attempt}'" for attempt in attempts)
    assert anyone.sh(script + "; true") == f"{box}\nguideline"
    with internet.model({"shell": "true"}) as transcript:
        anyone.agentbox(agent, *PROMPTS[agent])
    shown = str(transcript("request"))
    assert "in ünïcode" in shown
    assert "synced-skill" in shown
    assert agent == "codex" or "synced-agent" in shown


def test_plugins_are_installed_and_failures_reported(user):
    market = user.folder.with_name("market")
    listing = {"name": "shop", "owner": {"name": "x"}, "plugins": [{"name": "good", "source": "./good"}]}
    user.write(market / ".claude-plugin/marketplace.json", json.dumps(listing))
    user.write(market / "good/.claude-plugin/plugin.json", '{"name": "good"}')
    user.configure(
        read_only_mounts=[str(market)], marketplaces=[str(market)], plugins=["bad@shop", "good@shop"]
    )
    verdicts = user.agentbox("sync", status=1).stdout
    assert "FAILED  plugin bad@shop" in verdicts
    assert "ok      plugin good@shop" in verdicts
    assert "good@shop" in user.sh("claude plugin list")


def test_shared_host_state_is_the_hosts_own_and_guidance_is_added_once(user):
    instructions = user.write(user.home / ".claude/CLAUDE.md", "mine\n")
    guide = user.write(user.home / ".claude/CX.md", "my own guide\n")
    assert user.fails("grep mine ~/.claude/CLAUDE.md")
    user.configure(share_host_state=True, dockerfile=add_program(user, "cx", "echo 'Use cx.'"))
    user.sh("true")
    report = user.agentbox(
        "shell", "--reset", "-c", "echo {} >~/.claude/settings.json; echo [] >~/.claude.json"
    )
    assert instructions.read_text() == "mine\n\n@CX.md\n"
    assert guide.read_text() == "my own guide\n"
    assert (user.home / ".codex/AGENTS.md").read_text().count("Use cx.") == 1
    assert "Use cx." in (user.home / ".codex/skills/cx-navigation/SKILL.md").read_text()
    assert (user.home / ".claude.json").read_text() == "[]\n"
    assert ".claude/settings.json" in report.stderr


def engine_without(caller, skipped, instead):
    """An engine that logs the calls that match `skipped`, and runs `instead` for them."""
    log = caller.write(caller.folder.with_name("skipped"), "")
    script = f'case "$*" in {skipped}) echo "$*" >>"{log}"; {instead}; exit;; esac\nexec docker "$@"'
    return log, caller.engine(script)


def test_the_docker_feature_warns_and_asks_for_a_sidecar_in_the_boxs_network(user):
    """The sidecar itself is not started: test machines often refuse privileged containers."""
    log, environment = engine_without(user, "*--privileged*", "true")
    user.configure(features=["docker"], dockerfile=None)
    done = user.agentbox("exec", "sh", "-c", "echo $DOCKER_HOST; dockerd --version", env=environment)
    assert "can escape" in done.stderr
    assert f"--network container:{user.box()}" in log.read_text()
    assert f"dockerd --host {done.stdout.split()[0]}" in log.read_text()
    assert "FAILED  the Docker sidecar answers" in user.agentbox("check", status=1).stdout


def test_contribute_logs_in_with_the_apps_key(user):
    """Its image layer needs a registry, so the layer is left empty and the program is a stand-in."""
    _, environment = engine_without(
        user, "build*agentbox-contribute:*/contribute", 'docker tag "${8#BASE=}" "$6"'
    )
    key = user.write(user.config / "app.pem", "line one\nline two\n")
    user.write(user.config / "env", f"GH_CONTRIBUTE_APP_ID=7\nGH_CONTRIBUTE_PRIVATE_KEY_PATH={key}\n")
    stand_in = add_program(user, "contribute", 'echo "$1 $GH_CONTRIBUTE_APP_ID $(cat "$3")" >/tmp/login')
    user.configure(features=["contribute"], env_files=["env"], dockerfile=stand_in)
    assert user.sh("cat /tmp/login", env=environment) == "login 7 line one\nline two"
