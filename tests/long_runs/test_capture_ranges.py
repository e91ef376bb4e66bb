"""What CUPTI does after a capture range, and run --capture-count."""

import time

import pytest
from harness import attrib
from hook.spool_file import Spool
from serving import NODES, launches_by_site, serving, wait_until

LAUNCHES_BEFORE_RESTART = 250_000
NEW_IDS = 1
NVTX = ("--capture-range", "nvtx:wanted", "--keep-spool")
BLOCK = 1 << 20


def restarts(server):
    """How often CUPTI was shut down between two ranges."""
    (path,) = server.spool.glob("*.spool")
    return sum(record.flags == NEW_IDS for record in Spool(path)["recording"])


def dawdle(server, backend):
    """Gives the hook the time, and the waits for the GPU, that its way down takes."""
    for _ in range(35 if backend.is_gpu else 12):
        time.sleep(0.02)
        server.do("outside", 1)


def test_cupti_restarts_long_after_an_nvtx_range_and_later_ranges_are_whole(backend, tmp_path):
    ranges = 1

    def rest_and_record():
        nonlocal ranges
        server.do("outside", LAUNCHES_BEFORE_RESTART)
        dawdle(server, backend)
        server.do("range", 10)
        ranges += 1
        return wait_until(lambda: server.launches() == {"first": 10 * ranges})

    with serving(backend, tmp_path, *NVTX) as server:
        server.do("range", 10)
        wait_until(lambda: rest_and_record() and restarts(server) >= (5 if backend.is_gpu else 1))
        document = server.finish()
    assert launches_by_site(document) == {"first": 10 * ranges}
    assert document["warnings"] == []
    assert document["totals"]["untimed"] == document["totals"]["unattributed_ns"] == 0


@pytest.mark.parametrize("pause_s", [0, 0.02, 0.045])
def test_a_range_may_begin_at_any_step_of_the_way_down(backend, tmp_path, pause_s):
    with serving(backend, tmp_path, *NVTX) as server:
        server.do("range", 10)
        server.do("outside", LAUNCHES_BEFORE_RESTART)
        time.sleep(pause_s)
        server.do("outside", 1)
        server.do("range", 10)
        document = server.finish()
    assert launches_by_site(document) == {"first": 20}
    assert document["totals"]["untimed"] == document["totals"]["unattributed_ns"] == 0


def test_a_graph_and_a_block_from_after_a_restart_keep_their_lines(backend, tmp_path):
    with serving(backend, tmp_path, *NVTX) as server:
        server.do("range", 1)
        server.do("outside", LAUNCHES_BEFORE_RESTART)
        if not backend.is_gpu:
            wait_until(server.has_finalized_cupti)
        dawdle(server, backend)
        server.do("allocate", BLOCK)
        server.do("capture")
        server.do("replay-in-range", 0)
        assert launches_by_site(server.finish()) == {"first": 1, "early node": NODES}
    text = " ".join(attrib("memory", server.profile).stdout.split())
    assert "1.00 MiB held" in text
    assert "CUDA's calls were not seen" in text


@pytest.mark.parametrize(
    "kind, launches, env",
    [
        ("nvtx:wanted", 1000, {}),
        ("nvtx:wanted", LAUNCHES_BEFORE_RESTART, {"FAKE_CUPTI_VERSION": 26}),
        ("profiler-api", LAUNCHES_BEFORE_RESTART, {}),
    ],
)
def test_cupti_stays_on_where_a_restart_is_not_safe_or_not_worth_it(
    standin, tmp_path, kind, launches, env
):
    with serving(standin, tmp_path, "--capture-range", kind, env=env) as server:
        server.do("range", 10)
        server.do("outside", launches)
        dawdle(server, standin)
        assert not server.has_finalized_cupti()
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
