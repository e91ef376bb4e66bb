import pytest
from harness import run

from symbolizer.symbolizing import PROGRAMS, Workshop


@pytest.fixture(scope="session")
def capture_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("capture") / "libcapture.so"
    run("g++", "-shared", "-fPIC", PROGRAMS / "capture.cpp", "-o", library)
    return library


@pytest.fixture
def workshop(tmp_path, capture_library):
    return Workshop(tmp_path, capture_library)
