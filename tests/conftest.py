"""Fixtures for every pytest folder. The helpers are in harness/."""

import os

import pytest

pytest.register_assert_rewrite("harness")

from harness.backend import Backend, has_gpu, locked  # noqa: E402
from harness.replay import Replay  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: keeps a GPU busy for about a minute")


def pytest_collection_modifyitems(items):
    if has_gpu():
        return
    for item in items:
        if item.get_closest_marker("gpu"):
            item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU; this machine has none"))


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A temporary folder that all of pytest-xdist's workers see."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(autouse=True)
def share_the_gpu(request, shared_folder):
    """Keeps other tests off the GPU while an `exclusive` one runs."""
    if not request.node.get_closest_marker("gpu"):
        yield
        return
    with locked(shared_folder / "gpu.lock", bool(request.node.get_closest_marker("exclusive"))):
        yield


@pytest.fixture(scope="session")
def standin(shared_folder):
    return Backend(False, shared_folder)


@pytest.fixture(scope="session")
def gpu(shared_folder):
    """For tests marked `gpu`."""
    return Backend(True, shared_folder)


@pytest.fixture(scope="session")
def replay(shared_folder):
    return Replay(shared_folder)


@pytest.fixture(params=["standin", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    """Runs a test twice: on the stand-in, and on a real GPU."""
    return request.getfixturevalue(request.param)


@pytest.fixture(
    params=["standin", pytest.param("gpu", marks=[pytest.mark.gpu, pytest.mark.exclusive])]
)
def timed_backend(request):
    """`backend` with the GPU to itself, for every user of a recording whose times are checked."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["recorded", pytest.param("gpu", marks=pytest.mark.gpu)])
def real(request):
    """A real GPU, and its recordings. The test's folder defines `recorded`."""
    return request.getfixturevalue(request.param)


@pytest.fixture(
    params=["recorded", pytest.param("gpu", marks=[pytest.mark.gpu, pytest.mark.exclusive])]
)
def real_alone(request):
    """`real` with the GPU to itself, for times and for the driver's figures of memory."""
    return request.getfixturevalue(request.param)
