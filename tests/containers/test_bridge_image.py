"""The static binary in images that have none of its libraries, and the files in contrib/docker."""

import ipaddress
import json
import os
import re
import shutil
import signal
import subprocess
import uuid

import pytest
from rig import ROOT, TOKEN, until

EXAMPLE = ROOT / "contrib/docker/example"
BRIDGE_NETWORK = ROOT / "contrib/docker/bridge-network"

# No C library, and an nsswitch.conf that would send glibc to modules which are not there.
BARE_IMAGE = {
    "Dockerfile": "FROM scratch\nCOPY --from=cmdbridge /cmdbridge /bin/\nCOPY busybox /bin/\n"
    "COPY passwd group nsswitch.conf /etc/\nCOPY --chown=1000:1000 commands.json /bridge/\n"
    'COPY --chown=1000:1000 group /tmp/\nUSER 1000:1000\nENTRYPOINT ["/bin/cmdbridge"]\n',
    "passwd": "root:x:0:0::/:/none\napp:x:1000:1000::/:/none\nworker:x:1001:1001::/:/none\n",
    "group": "root:x:0:\napp:x:1000:\nworker:x:1001:\nextra:x:1002:worker\n",
    "nsswitch.conf": "hosts: mdns4_minimal resolve [!UNAVAIL=return] myhostname\npasswd: sss\ngroup: sss\n",
    "commands.json": json.dumps(
        {
            "commands": {
                "id": {"command": ["busybox", "id", "-u"]},
                "as_worker": {"command": ["busybox", "id"], "user": "worker"},
                "sleep": {"command": ["busybox", "sh", "-c", "echo started; exec busybox sleep 600"]},
            }
        }
    ),
}


def run(*argv, check=True, **options):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=120, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def docker(*args, **options):
    return run("docker", *args, **options)


@pytest.fixture(scope="module")
def bare_image(tmp_path_factory):
    context = tmp_path_factory.mktemp("bare")
    for name, text in BARE_IMAGE.items():
        (context / name).write_text(text)
    shutil.copy("/bin/busybox", context)
    docker("build", "-t", "cmdbridge-bare", context)
    return "cmdbridge-bare"


@pytest.fixture
def name():
    """Containers and networks whose names start with it are removed after the test."""
    prefix = f"bridge{uuid.uuid4().hex[:8]}"
    yield prefix
    for container in docker("ps", "-aq", "--filter", f"name={prefix}").stdout.split():
        docker("rm", "-fv", container)
    for network in docker("network", "ls", "-q", "--filter", f"name={prefix}").stdout.split():
        docker("network", "rm", network)


def start_bridge(name, image, *options):
    docker("network", "create", name)
    network = ["--network", name, "--network-alias", "app"]
    docker("run", "-d", "--name", name, *network, "-e", f"BRIDGE_TOKEN={TOKEN}", *options, image)
    until(
        lambda: docker("exec", name, "cmdbridge", "call", "--ping", check=False).returncode == 0, "the bridge"
    )


def caller(name, image, tool, token=TOKEN):
    settings = ["-e", "BRIDGE_URL=http://app:7357/mcp", "-e", f"BRIDGE_TOKEN={token}"]
    return ["docker", "run", "--rm", "--network", name, *settings, image, "call", tool]


def test_a_second_container_calls_a_non_root_bridge_by_name(name, bare_image):
    start_bridge(name, bare_image)
    for image in ("cmdbridge", bare_image):
        assert run(*caller(name, image, "id")).stdout == "1000\n"
    assert run(*caller(name, "cmdbridge", "id", token="w" * 32), check=False).returncode == 125


def test_user_is_found_by_account_name(name, bare_image):
    start_bridge(name, bare_image, "--user", "0")
    identity = run(*caller(name, "cmdbridge", "as_worker")).stdout
    assert identity.startswith("uid=1001(worker) gid=1001(worker)") and "1002(extra)" in identity


def test_docker_stop_ends_and_logs_a_run(name, bare_image, tmp_path):
    start_bridge(name, bare_image)
    with subprocess.Popen(caller(name, "cmdbridge", "sleep")) as waiting:
        until(lambda: "busybox sleep 600" in docker("top", name).stdout, "the command to start")
        docker("stop", "-t", "60", name)
        assert waiting.wait(60) == 128 + signal.SIGTERM
    assert docker("wait", name).stdout == "0\n"
    docker("cp", f"{name}:/bridge/logs/bridge.jsonl", tmp_path)
    record = json.loads((tmp_path / "bridge.jsonl").read_text())
    assert (record["command"], record["stdout"]) == ("sleep", "started\n")


@pytest.mark.parametrize("stage", ["bridge", "under-tini", "under-s6"])
def test_the_compose_example_works_as_shipped(name, stage):
    env = os.environ | {"BRIDGE_TOKEN": TOKEN, "STAGE": stage}
    compose = ["docker-compose", "-p", name, "-f", EXAMPLE / "compose.yaml"]
    try:
        run(*compose, "up", "-d", "--no-build", env=env)
        assert "2 passed" in run(*compose, "run", "--rm", "-T", "caller", env=env).stdout
        run(*compose, "up", "-d", "--no-build", "--force-recreate", "app", env=env)
        assert "completed" in run(*compose, "exec", "-T", "app", "cmdbridge", "log", env=env).stdout
    finally:
        run(*compose, "down", "--volumes", env=env)


def subnet_in(rules):
    return ipaddress.ip_network(re.search(r"[\d.]+/\d+", rules)[0])


def test_each_network_gets_a_subnet_that_no_network_or_route_has(name):
    first = run(BRIDGE_NETWORK, name).stdout
    assert run(BRIDGE_NETWORK, name).stdout == first
    taken = subnet_in(first).supernet(new_prefix=26)
    run("ip", "route", "add", "blackhole", str(taken))
    try:
        second = subnet_in(run(BRIDGE_NETWORK, f"{name}b").stdout)
    finally:
        run("ip", "route", "del", "blackhole", str(taken))
    assert second.prefixlen == 29 and not second.overlaps(taken)


def test_the_printed_rules_leave_only_the_bridges_port_open(name, bare_image):
    rules = run(BRIDGE_NETWORK, name).stdout
    gateway, app = (str(subnet_in(rules)[index]) for index in (1, 2))
    listen = "busybox httpd -p 7357 && exec busybox httpd -f -p 8000"
    shell = ["--entrypoint", "busybox", bare_image, "sh", "-c"]
    docker("run", "-d", "--name", f"{name}app", "--network", name, *shell, listen)
    docker("run", "-d", "--name", f"{name}host", "--network", "host", *shell, listen)
    docker("run", "-d", "--name", name, "--network", name, *shell, "exec busybox sleep 600")
    inside = ["nsenter", "--net", "-t", docker("inspect", "-f", "{{.State.Pid}}", name).stdout.strip()]

    def reachable():
        targets = [(host, port) for host in (gateway, app) for port in ("7357", "8000")]
        probe = [*inside, "busybox", "nc", "-w", "5"]
        return {it for it in targets if run(*probe, *it, input="", check=False).returncode == 0}

    until(lambda: len(reachable()) == 4, "the test's servers")
    run(*inside, "sh", "-e", input=rules)
    assert reachable() == {(app, "7357")}
