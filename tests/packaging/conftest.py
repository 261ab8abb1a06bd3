from blackbox.conftest import site  # noqa: F401
