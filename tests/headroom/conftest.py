import shutil

import pytest
from headroom_recordings import HeadroomReplay

NEEDS_NCU = pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")


@pytest.fixture(scope="session")
def recorded(shared_folder):
    return HeadroomReplay(shared_folder)


@pytest.fixture(
    params=[
        "recorded",
        pytest.param("gpu", marks=[pytest.mark.gpu, pytest.mark.exclusive, NEEDS_NCU]),
    ]
)
def counters(request):
    """`real`, with the GPU and its counters to itself."""
    return request.getfixturevalue(request.param)
