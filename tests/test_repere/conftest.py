import pytest

import repere


@pytest.fixture(scope="session")
def demo_result(demo_clip):
    return repere.identify(demo_clip, repere.Settings(device="cpu"))


@pytest.fixture
def run_cli(capsys):
    """Run the command in this process, and return its exit status, stdout and stderr."""
    from repere.cli.parser import main

    def run_cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as system_exit:
            status = system_exit.code
        return status, *capsys.readouterr()

    return run_cli
