"""Many threads and many launches: exact counts, and no growth inside the program."""

import pytest

THREADS = 16
ALLOWED_GROWTH_KB = 32 * 1024


def check_storm(backend, launches):
    recording = backend.record("storm", THREADS, launches, keep=False)
    recording.check_marks()
    assert recording.row("even")["launches"] == recording.row("odd")["launches"] == launches // 2
    assert recording.totals["untimed"] == recording.totals["dropped"] == 0
    return [int(peak_kb) for peak_kb in recording.stdout.split()]


def test_sixteen_threads_give_exact_counts(backend):
    check_storm(backend, 64_000)


@pytest.mark.gpu
@pytest.mark.exclusive
@pytest.mark.slow
def test_ten_million_launches_take_no_more_memory_than_two(gpu):
    peaks_kb = check_storm(gpu, 10_000_000)
    print("peak memory after each million launches, kB:", *peaks_kb)
    assert peaks_kb[-1] - peaks_kb[1] <= ALLOWED_GROWTH_KB
