"""The sizes and rates of matrix products."""

import contextlib
import csv
import re
import shutil
import sqlite3
import sys
from dataclasses import replace

import pytest
from harness import BUILD, Recording
from harness.backend import FAKE_CUDA_LIB
from harness.late_loading import load_late
from harness.replay import Replay
from headroom_recordings import said

M, N, K, BATCH = 384, 256, 128, 6
# m, n, k, batch, arithmetic, calls
PRODUCTS = {
    "sgemm": (M, N, K, 1, "fp32", 1),
    "dgemm": (M, N, K, 1, "fp64", 1),
    "cgemm": (M, N, K, 1, "fp32", 1),
    "gemv": (M, 1, K, 1, "fp32", 1),
    "split": (64, 64, 65536, 1, "fp32", 1),
    "tf32": (M, N, K, 1, "tf32", 1),
    "batched": (M, N, K, BATCH, "fp32", 1),
    "strided": (M, N, K, BATCH, "fp32", 1),
    "strided_ex": (M, N, K, BATCH, "bf16", 1),
    "odd": (50257, 2048, 768, 1, "bf16", 1),
    "padded": (50304, 2048, 768, 1, "bf16", 1),
    "lt": (M, N, K, BATCH, "bf16", 1),
    "lt_turned": (M, N, K, BATCH, "bf16", 1),
    "captured": (M, N, K, 1, "fp32", 3),
}
FIELDS = ("m", "n", "k", "batch", "arithmetic", "calls")
LOADED_LATE = """
import ctypes, sys
ctypes.CDLL(sys.argv[1] + "/libcuda.so.1").cuInit(0)
blas = ctypes.CDLL(sys.argv[1] + "/libcublas.so.13")
driver, context, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
assert blas.cublasCreate_v2(ctypes.byref(handle)) == 0
for m in eval(sys.argv[2]):
    assert blas.cublasSgemm_v2(handle, 0, 0, m, 5, 7, None, None, m, None, 7, None, None, m) == 0
driver.cuCtxSynchronize()
"""


@pytest.fixture(params=["standin", "recorded", pytest.param("gpu", marks=pytest.mark.gpu)])
def products(request):
    return request.getfixturevalue(request.param).record("products")


def test_operation_counts_are_exact(products):
    for label, expected in PRODUCTS.items():
        row = products.row(label)
        assert [tuple(size[key] for key in FIELDS) for size in row["products"]] == [expected], label
        m, n, k, batch, _, calls = expected
        assert row["flops"] == (8 if label == "cgemm" else 2) * m * n * k * batch * calls, label
        assert row["product_ns"] == row["kernel_ns"], label
    for key in "site", "kernel":
        rows = products.report("--by", key)["rows"]
        assert sum(row["flops"] for row in rows) == products.totals["flops"]


def test_work_of_unknown_size_has_no_rate(products):
    row, totals = products.row("no_product"), products.totals
    assert (row["flops"], row["products"], said(row, "products")) == (0, [], None)
    assert totals["product_ns"] == totals["kernel_ns"] - row["kernel_ns"]
    share = f"{totals['product_ns'] / totals['gpu_ns']:.1%}"
    assert f"known size take {share} of GPU time" in said(products.report(), "products")


def test_a_part_of_a_product_has_no_rate(standin):
    recording = standin.record("products")
    row = recording.row("split")
    assert row["launches"] == 2
    assert row["products"][0]["tflops"] == pytest.approx(row["flops"] / row["kernel_ns"] / 1000)
    parts = recording.report("--site", f"products.cu:{row['line']}", "--by", "kernel")["rows"]
    assert [part["products"] for part in parts] == [[], []]


def test_a_size_that_misses_the_fast_kernels_is_pointed_out(real):
    recording = real.record("products")
    advice = "50,257 is no multiple of 8, so it misses the fast kernels: pad it to 50,304"
    assert [row for row in recording.rows if said(row, "odd_size")] == [recording.row("odd")]
    assert advice in recording.text("report", "--summary")
    assert re.fullmatch(
        r"[\d.]+ TFLOP/s in bf16, \d+% of peak: m=50,304 n=2,048 k=768",
        said(recording.row("padded"), "products"),
    )


def test_padding_adds_little_work(recorded, tmp_path):
    recording = recorded.record("products")
    small = replace(recording, profile=shutil.copy(recording.profile, tmp_path))
    with contextlib.closing(sqlite3.connect(small.profile, isolation_level=None)) as database:
        database.execute("UPDATE products SET m = 197, lda = 197, ldc = 197 WHERE m = 50257")
    assert said(small.row("odd"), "odd_size").endswith("pad it to 200")


def test_a_training_step_agrees_with_pytorchs_counter(real):
    if not isinstance(real, Replay):
        pytest.importorskip("torch")
    recording = real.record("torch_products")
    for name in "eager", "graph":
        assert recording.report("--range", name)["totals"]["flops"] == int(recording.stdout), name


def record_sizes(standin, tmp_path, sizes):
    """Returns the launches and their operations."""
    profile = tmp_path / "late.attrib"
    standin.attrib(
        "run", "-q", "-o", profile, sys.executable, "-c", LOADED_LATE, FAKE_CUDA_LIB, sizes
    )
    sums = "SELECT sum(count), sum(count * flops) FROM summaries WHERE kind = 'kernel'"
    return Recording(profile).query(sums)[0]


def test_a_library_that_is_loaded_late_and_asked_by_dlsym(standin, tmp_path):
    """Sizes of no product, which the real library would refuse, count for nothing."""
    assert record_sizes(standin, tmp_path, "3, 11, 0, -4") == (4, 2 * (3 + 11) * 5 * 7)


def test_a_constructor_may_wait_for_a_call_that_finds_the_library_new(standin, tmp_path):
    library = BUILD / "tests" / "headroom" / "libwaiting_constructor.so"
    assert load_late(standin, library, tmp_path) == "loaded\n"


def test_a_count_beyond_64_bits_still_adds_up(recorded, tmp_path):
    recording = recorded.record("products")
    huge = replace(recording, profile=shutil.copy(recording.profile, tmp_path))
    with contextlib.closing(sqlite3.connect(huge.profile, isolation_level=None)) as database:
        database.execute("UPDATE summaries SET flops = 1 << 60 WHERE flops > 0")
    expected = sum(product[-1] for product in PRODUCTS.values()) << 60
    assert expected > 1 << 63
    assert huge.totals["flops"] == expected
    rows = csv.DictReader(huge.text("report", "--format", "csv").splitlines())
    assert sum(int(row["flops"]) for row in rows) == expected


def test_sizes_beyond_the_limit_count_as_unknown(standin, tmp_path):
    limit = 1 << 15
    launches, flops = record_sizes(standin, tmp_path, f"[*range(1, {limit + 3}), 1]")
    assert launches == limit + 3
    assert flops == 2 * (sum(range(1, limit + 1)) + 1) * 5 * 7


def test_padding_is_advised_with_about_what_it_gains(real_alone):
    odd, padded = (real_alone.record("torch_padding", size) for size in (50257, 50304))
    before, after = odd.report(), padded.report()
    advice = before["advice"][0]
    assert advice["kind"] == "odd-size"
    assert advice["text"].startswith("Pad the size 50,257 to 50,304: 3 matrix products a step at")
    assert [site["line"] for site in advice["sites"]] == [odd.row("head")["line"]]
    steady = before["totals"]["steady"]
    gain_ns = steady["step_ns"] - after["totals"]["steady"]["step_ns"]
    assert advice["gain_ns"] / steady["steps"] == pytest.approx(gain_ns, rel=0.1)
    assert "odd-size" not in [other["kind"] for other in after["advice"]]
