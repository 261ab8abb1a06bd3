"""A state directory on a file system whose times have no fractions of a second."""

from seconds import begin_a_second, whole_second_disk


def test_two_reloads_within_a_second_take_effect(site, tmp_path):
    """The second stored copy has the inode, size and time of the one that serve holds."""
    with whole_second_disk(tmp_path / "disk") as disk:
        site.env["BRIDGE_STATE_DIR"] = str(disk / "state")
        begin_a_second()
        bridge = site.configure({"say": ["echo", "one"]}).listen()
        for _ in range(2):
            assert site.configure({"say": ["echo", "two"]}).cli("reload").returncode == 0
        assert bridge.call("say")["stdout"] == "two\n"
