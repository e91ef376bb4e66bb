"""Starts and stops beside threads, graphs and kernels that CUPTI could hang or spoil."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import check_rows_add_up
from serving import FINALIZED, SETTLING_S, launches_by_site, serving, wait_until


def test_cupti_stays_on_while_several_threads_launch(backend, tmp_path):
    with serving(backend, tmp_path) as server:
        server.do("first", 1)
        server.do("steps", 1)
        wait_until(lambda: "step" in server.launches())
        assert "not safe to turn off while several threads launch" in server.switch("stop")
        server.do("rest")
        assert "not safe" not in server.switch("stop")
        server.finish()


@pytest.mark.parametrize(
    "threads, replays", [(8, "never"), (8, "all along"), (1, "never"), (1, "from the first stop")]
)
def test_many_switches_beside_launching_threads_and_graph_replays(
    backend, tmp_path, threads, replays
):
    threads, switches = (threads, 200) if backend.is_gpu else (min(threads, 2), 3)
    with serving(backend, tmp_path, "--paused", "--keep", "1s") as server:
        server.do("storm", threads)
        server.do("replays", int(replays == "all along"))
        for switch in range(switches):
            server.switch("start")
            server.switch("stop")
            if switch == 0 and replays == "from the first stop":
                server.do("first", 0)
                server.do("replays", 1)
        launched = server.do("rest")
        document = server.finish()
    check_rows_add_up(document)
    launches = launches_by_site(document)
    print(f"{switches} switches, {launched} launches, of which recorded: {launches}")
    assert set(launches) <= {"storm", "late node", "storm of replays"}
    assert 0 < sum(launches.values()) < launched
    assert document["totals"]["untimed"] == document["totals"]["dropped"] == 0


@pytest.mark.parametrize("slow_launch_ms", [0, 1500])
def test_a_start_gets_past_launches_that_always_overlap(standin, tmp_path, slow_launch_ms):
    with serving(standin, tmp_path, "--paused", env={"FAKE_CUDA_LAUNCH_US": 5000}) as server:
        server.do("storm", 8)
        with ThreadPoolExecutor() as pool:
            slow_launch = pool.submit(server.do, "linger", slow_launch_ms)
            assert "recording 1 process" in server.switch("start")
            slow_launch.result()
        server.do("rest")
        server.do("first", 3)
        assert launches_by_site(server.finish())["first"] == 3


def test_cupti_starts_afresh_beside_threads_that_began_while_it_was_off(timed_backend, tmp_path):
    backend = timed_backend  # on a shared GPU the threads wait, which leaves CUPTI a way in
    with serving(backend, tmp_path, "--paused", "--keep", "1s") as server:
        for _ in range(40 if backend.is_gpu else 2):
            server.do("storm", 8 if backend.is_gpu else 2)
            server.switch("start")
            server.do("rest")
            server.do("first", 1)
            assert "not safe" not in server.switch("stop")
            time.sleep(SETTLING_S)
            server.do("outside", 1)
        document = server.finish()
    check_rows_add_up(document)
    assert launches_by_site(document)["first"] == (40 if backend.is_gpu else 2)
    assert document["totals"]["untimed"] == document["totals"]["dropped"] == 0


def test_cupti_is_not_finalized_as_threads_begin(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        server.do("first", 1)
        server.switch("stop")
        time.sleep(SETTLING_S)
        server.do("storm", 2)
        assert not server.has_finalized_cupti()
        server.do("rest")
        wait_until(server.has_finalized_cupti)
        server.finish()


@pytest.mark.parametrize("devices", [1, 2])
def test_a_stop_does_not_make_the_program_wait_for_its_other_kernels(
    timed_backend, tmp_path, devices
):
    with serving(timed_backend, tmp_path, env={"FAKE_CUDA_DEVICES": devices}) as server:
        server.do("first", 1)
        server.switch("stop")
        server.do("linger", 3000)
        for _ in range(10):
            time.sleep(0.03)
            server.do("first", 1)
        server.do("outlast")
        assert timed_backend.is_gpu or server.has_finalized_cupti()
        server.switch("start")
        server.do("first", 2)
        assert launches_by_site(server.finish()) == {"first": 3}


def test_only_the_thread_that_launches_finalizes_cupti(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        server.do("first", 1)
        server.do("waiters", 1)
        server.switch("stop")
        time.sleep(2 * SETTLING_S)
        assert not (tmp_path / FINALIZED).exists()
        wait_until(server.has_finalized_cupti)
        server.finish()


def test_a_start_and_a_stop_inside_a_capture_leave_it_whole(backend, tmp_path):
    with serving(backend, tmp_path, "--paused") as server:
        server.do("extend", 1)
        server.switch("start")
        server.do("extend", 1)
        assert "once CUDA graphs have been used" in server.switch("stop")
        assert server.keeps_cupti_on()
        server.do("end")
        assert server.finish()["totals"]["untimed"] == 0
