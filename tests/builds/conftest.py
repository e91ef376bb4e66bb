import pytest

from builds.building import Builder


@pytest.fixture
def builder(tmp_path, standin):
    return Builder(tmp_path, standin)
