"""What CUPTI does after a capture range, and run --capture-count."""

import time

import pytest
from serving import launches_by_site, serving, wait_until


def dawdle(server, backend):
    """Gives the hook the time, and the waits for the GPU, that its way down takes."""
    for _ in range(35 if backend.is_gpu else 12):
        time.sleep(0.02)
        server.do("outside", 1)


@pytest.mark.parametrize("kind", ["nvtx:wanted", "profiler-api"])
def test_cupti_stays_on_between_ranges(standin, tmp_path, kind):
    with serving(standin, tmp_path, "--capture-range", kind) as server:
        server.do("range", 10)
        dawdle(server, standin)
        assert server.keeps_cupti_on()
        server.do("range", 10)
        assert launches_by_site(server.finish()) == {"first": 20}


@pytest.mark.parametrize("kind", ["nvtx:wanted", "profiler-api"])
def test_capture_count_records_the_first_ranges(backend, tmp_path, kind):
    with serving(backend, tmp_path, "--capture-range", kind, "--capture-count", 2) as server:
        for count in (1, 20, 300):
            server.do("range", count)
            server.do("outside", 5)
        if backend.is_gpu:
            dawdle(server, backend)
        else:
            wait_until(server.has_finalized_cupti)
        server.do("range", 4000)
        document = server.finish()
    assert launches_by_site(document) == {"first": 21}
    assert document["warnings"] == []
