import os


def test_commands_do_not_run_as_root():
    assert os.getuid() != 0


def test_commands_cannot_edit_the_allow_list():
    assert not os.access("/bridge/commands.json", os.W_OK)
