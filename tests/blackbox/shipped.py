"""The files in contrib/, with only their paths, port and account changed to a test's own."""

import getpass
import os
import re
import shutil
import socket

from rig import BINARY, BUILD, ROOT

CONTRIB = ROOT / "contrib"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def put_on_path(site):
    """Lets the site's programs find `cmdbridge` and the unpacked daemons."""
    folder = site.dir / "bin"
    folder.mkdir()
    (folder / "cmdbridge").symlink_to(BINARY)
    site.env["PATH"] = f"{folder}:{BUILD}/daemons/usr/sbin:{site.env['PATH']}:/usr/sbin"
    return folder


def adapt(site, name, port=7357):
    """Copies a file or a folder of contrib/ into the site, and returns the copy."""
    user = getpass.getuser()
    changes = {
        "/usr/local/bin/cmdbridge": BINARY,
        "/etc/cmdbridge": str(site.project),
        "/var/lib/cmdbridge": str(site.state),
        "/var/log/cmdbridge": str(site.log.parent),
        "/home/cmdbridge": str(site.dir),
        "7357": str(port),
        "user        = cmdbridge": f"user = {user}",
        "su cmdbridge cmdbridge": "",
        "s6-setuidgid cmdbridge": "s6-setuidgid root" if os.geteuid() == 0 else "",
    }
    either = re.compile("|".join(map(re.escape, changes)))

    def copy(source, target):
        with open(source) as original, open(target, "w") as changed:
            changed.write(either.sub(lambda found: changes[found[0]], original.read()))
        shutil.copymode(source, target)

    source, target = CONTRIB / name, site.dir / "contrib" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=copy)
    else:
        copy(source, target)
    return target
