"""One line run at ten sizes gives ten rows: by grid, by NVTX range, or by phase."""

from harness import check_rows_add_up

SIZES = range(1, 11)


def launches_by(recording, key, *options):
    document = recording.report("--by", f"site,{key}", *options)
    check_rows_add_up(document)
    rows = [row for row in document["rows"] if row["launches"]]
    assert all(recording.mark("square").matches(row) for row in rows)
    return {tuple(row[key]) if key == "grid" else row[key]: row["launches"] for row in rows}


def split_at_allocation(recording):
    return "--split-at", f"sizes.cu:{recording.mark('set_up').line}"


def test_by_grid(recorder):
    recording = recorder.record("sizes", "growing_grid")
    recording.check_marks()
    assert launches_by(recording, "grid") == {(1 << size, 1, 1): size for size in SIZES}


def test_by_range_when_the_grid_is_fixed(recorder):
    recording = recorder.record("sizes", "fixed_grid")
    recording.check_marks()
    assert launches_by(recording, "grid") == {(64, 1, 1): 110}
    assert launches_by(recording, "range") == {f"n={256 << size}": 2 * size for size in SIZES}


def test_by_phase_with_no_source_edit(recorder):
    recording = recorder.record("sizes", "fixed_grid")
    phases = launches_by(recording, "phase", *split_at_allocation(recording))
    assert phases == dict(enumerate([*SIZES, *SIZES], 1))


def test_by_size_merges_phases_of_equal_bytes(recorder):
    recording = recorder.record("sizes", "fixed_grid")
    sizes = launches_by(recording, "size", *split_at_allocation(recording))
    assert sizes == {1024 << size: 2 * size for size in SIZES}


def test_each_kernel_of_a_row_has_its_own_statistics(recorder):
    row = recorder.record("mixed").row("cub::DeviceScan::InclusiveSum")
    assert len({kernel["name"] for kernel in row["kernels"]}) == 2
    for kernel in row["kernels"]:
        assert kernel["min_ns"] == kernel["median_ns"] == kernel["max_ns"] == kernel["kernel_ns"]
        assert kernel["stddev_ns"] == 0
