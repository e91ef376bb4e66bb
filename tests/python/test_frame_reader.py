"""The hook's reading of Python frames, on real interpreters and the stand-in CUDA."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import REPO, line_of, run
from interpreters import BUILT, PROGRAMS, SUPPORTED, fetch, record, rows_by_kernel

each_version = pytest.mark.parametrize("version", SUPPORTED)
PRELUDE = "from standin import *\n"
LAUNCH = "cuda.cuLaunchKernel(kernel('k'), *SHAPE)"


def python(version):
    return fetch(version) / "bin/python"


def stacks_by_kernel(profile):
    """Straight from the file: (kind, path, line, function), innermost first."""
    frame_query = """
        SELECT caller, kind, path, frames.line, name FROM nodes
        JOIN frames ON frames.id = frame LEFT JOIN functions ON functions.id = function
        LEFT JOIN files ON files.id = frames.file WHERE nodes.id = ?"""
    root_query = """
        SELECT symbol, node FROM summaries
        JOIN kernels ON kernels.id = kernel JOIN stacks ON stacks.id = stack"""
    stacks = {}
    with closing(sqlite3.connect(profile)) as database:
        for symbol, node in database.execute(root_query).fetchall():
            stacks[symbol] = []
            while node:
                node, *frame = database.execute(frame_query, (node,)).fetchone()
                stacks[symbol].append(frame)
    return stacks


@each_version
def test_stacks_are_those_of_traceback(standin, tmp_path, version):
    script = PROGRAMS / "compare_stacks.py"
    recording = record(standin, tmp_path, python(version), script)
    printed, stacks = json.loads(recording.stdout), stacks_by_kernel(recording.profile)
    assert len(printed["stacks"]) > 100
    codes = set(map(tuple, printed["addresses"]))
    assert len(dict(codes)) < len(codes), "no address was used again for other code"
    for kernel, expected in printed["stacks"].items():
        found = [
            [path, line, name.rpartition(".")[2]]
            for kind, path, line, name in stacks[kernel]
            if kind == "python"
        ]
        assert found == expected, kernel

    callback = next(stack for kernel, stack in stacks.items() if kernel.startswith("callback"))
    own = [name for _, path, _, name in callback if path and path.startswith(str(PROGRAMS))]
    assert own[2:] == ["call_back", "through_native_code", "main", "<module>"]
    assert all(kind != "python" for kind, *_ in stacks["native_thread"])

    site, caller = (rows_by_kernel(recording, key)["extension"] for key in ("site", "caller"))
    assert site["site"] == f"native.c:{line_of(PROGRAMS / 'native.c', 'cuLaunchKernel')}"
    assert (caller["line"], caller["call"]) == (line_of(script, '"extension"'), "launch_here")


@each_version
def test_backward_goes_to_the_line_that_waits_for_it(standin, tmp_path, version):
    script = PROGRAMS / "backward.py"
    recording = record(standin, tmp_path, python(version), script)
    rows = rows_by_kernel(recording)
    for kernel, launches in {"first": 20, "second": 20, "hooked": 1, "in_thread": 1}.items():
        found = tuple(rows[kernel][field] for field in ("line", "call", "launches"))
        assert found == (line_of(script, f'"{kernel}"'), "MulBackward0", launches)
    for kernel in ("ambiguous", "not_the_engine"):
        assert (rows[kernel]["file"], rows[kernel]["site"]) == (None, "(no Python frames)")
    assert "no Python frames" in recording.warnings

    in_hook = stacks_by_kernel(recording.profile)["in_hook"]
    assert [name for _, path, _, name in in_hook if path == str(script)] == [
        "launch",
        "<lambda>",
        "<module>",
    ]


def test_a_pytorch_with_another_layout_gets_that_line_and_one_warning(standin, tmp_path):
    script = PROGRAMS / "backward.py"
    preloading = ["env", f"LD_PRELOAD={BUILT / 'libother_layout.so'}"]
    recording = record(standin, tmp_path, *preloading, python("3.12"), script)
    assert rows_by_kernel(recording)["first"]["line"] == line_of(script, '"first"')
    assert recording.warnings.count("has a layout that attrib does not know") == 1


def test_a_launch_does_not_wait_for_a_library_that_is_loading(standin, tmp_path):
    script = PROGRAMS / "launch_while_loading.py"
    recording = record(standin, tmp_path, python("3.12"), script)
    assert rows_by_kernel(recording)["during"]["line"] == line_of(script, "# during")


@pytest.mark.parametrize("version", ["3.9", "3.12", "3.15"])
def test_a_repeated_stack_takes_no_lock(standin, tmp_path, version):
    source = f"""{PRELUDE}
count = ctypes.CDLL(None).hook_lock_count
function = kernel("k")
for _ in range(3):
    before = count()
    for _ in range(100):
        cuda.cuLaunchKernel(function, *SHAPE)
    print(count() - before)"""
    command = ["env", f"LD_PRELOAD={BUILT / 'libcount_locks.so'}", python(version), "-c", source]
    first, _, last = map(int, record(standin, tmp_path, *command).stdout.split())
    assert (first > 0, last) == (True, 0)


@each_version
def test_exit_while_a_daemon_thread_launches(standin, tmp_path, version):
    source = f"""{PRELUDE}
import threading
started = threading.Event()
def work():
    while True:
        {LAUNCH}
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()"""
    rows = record(standin, tmp_path, python(version), "-c", source).rows
    assert "<string>:7" in [row["site"] for row in rows if row["launches"]]


@each_version
def test_a_forked_worker_keeps_its_last_times(standin, tmp_path, version):
    source = f"""
import multiprocessing, subprocess
def work():
    from standin import cuda, kernel, SHAPE
    try:
        subprocess.run(["/no/such/program"])  # calls _exit too, in a child that shares memory
    except OSError:
        {LAUNCH}
    raise SystemExit(7)
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
print(worker.exitcode)"""
    recording = record(standin, tmp_path, python(version), "-c", source)
    row = rows_by_kernel(recording)["k"]
    assert (recording.stdout, row["line"], row["untimed"]) == ("7\n", 8, 0)
    assert "abruptly" not in recording.warnings


@pytest.mark.parametrize(
    "version, obstacle",
    [("3.14t", "is a free-threaded build"), ("3.8", "is a version that attrib does not know")],
)
def test_another_build_gets_native_stacks_and_says_so(standin, tmp_path, version, obstacle):
    source = f"{PRELUDE}native.launch_here(kernel('k')); cuda.cuCtxSynchronize()"
    recording = record(standin, tmp_path, python(version), "-c", source)
    assert f"Python {version.rstrip('t')}." in recording.warnings
    assert obstacle in recording.warnings
    assert rows_by_kernel(recording)["k"]["function"] == "launch_here"
    assert all(kind != "python" for kind, *_ in stacks_by_kernel(recording.profile)["k"])


def test_an_extension_without_debug_information_gets_the_python_line(standin, tmp_path):
    run("objcopy", "--strip-debug", BUILT / "libnative.so", tmp_path / "libnative.so")
    source = f"{PRELUDE}native.launch_here(kernel('k'))"
    env = {"STANDIN_LIBRARIES": tmp_path}
    row = rows_by_kernel(record(standin, tmp_path, python("3.12"), "-c", source, env=env))["k"]
    assert (row["site"], row["call"]) == ("<string>:2", "launch_here")


def test_an_interpreter_that_is_loaded_after_cuda_starts(standin, tmp_path):
    prefix = fetch("3.12")
    (tmp_path / "plugin.py").write_text(f"{PRELUDE}{LAUNCH}\ncuda.cuCtxSynchronize()\n")
    command = [BUILT / "embedding", prefix / "lib/libpython3.12.so", "import plugin"]
    recording = record(standin, tmp_path, *command, env={"PYTHONHOME": prefix})
    assert rows_by_kernel(recording)["k"]["site"] == "plugin.py:2"
    line = line_of(PROGRAMS / "embedding.c", "run_source(argv")
    assert f";main:{line};<module>:1;" in rows_by_kernel(recording, "stack")["k"]["stack"]


# Ours, theirs, and the first and last minor version in which that is so.
FIELDS = [
    ("thread.frame", "PyThreadState, frame", 9, 10),
    ("thread.frame", "PyThreadState, current_frame", 13, 15),
    ("thread.cframe", "PyThreadState, cframe", 10, 12),
    ("thread.id", "PyThreadState, thread_id", 9, 15),
    ("runtime.interpreters", "_PyRuntimeState, interpreters.head", 9, 12),
    ("runtime.threads", "PyInterpreterState, tstate_head", 9, 10),
    ("runtime.threads", "PyInterpreterState, threads.head", 11, 12),
    ("published.interpreters", "_Py_DebugOffsets, runtime_state.interpreters_head", 13, 15),
    ("published.threads", "_Py_DebugOffsets, interpreter_state.threads_head", 13, 15),
    ("code.bytecode", "PyCodeObject, co_code", 9, 10),
    ("cframe.previous", "CFrame, previous", 10, 10),
    ("cframe.previous", "_PyCFrame, previous", 11, 12),
    ("cframe.frame", "_PyCFrame, current_frame", 11, 12),
    ("frame.code", "PyFrameObject, f_code", 9, 10),
    ("frame.code", "_PyInterpreterFrame, f_code", 11, 12),
    ("frame.code", "_PyInterpreterFrame, f_executable", 13, 15),
    ("frame.previous", "PyFrameObject, f_back", 9, 10),
    ("frame.previous", "_PyInterpreterFrame, previous", 11, 15),
    ("frame.instruction", "PyFrameObject, f_lasti", 9, 10),
    ("frame.instruction", "_PyInterpreterFrame, prev_instr", 11, 12),
    ("frame.instruction", "_PyInterpreterFrame, instr_ptr", 13, 15),
    ("frame.is_entry", "_PyInterpreterFrame, is_entry", 11, 11),
    ("frame.owner", "_PyInterpreterFrame, owner", 12, 15),
    ("frame.globals", "PyFrameObject, f_globals", 9, 10),
    ("frame.globals", "_PyInterpreterFrame, f_globals", 11, 15),
    ("frame.locals", "PyFrameObject, f_localsplus", 9, 10),
    ("frame.locals", "_PyInterpreterFrame, localsplus", 11, 15),
    ("type.cached_keys", "PyHeapTypeObject, ht_cached_keys", 11, 15),
    ("dict_values", "PyDictValues, values", 11, 15),
    ("code.file", "PyCodeObject, co_filename", 9, 15),
    ("code.name", "PyCodeObject, co_name", 9, 10),
    ("code.name", "PyCodeObject, co_qualname", 11, 15),
    ("code.first_line", "PyCodeObject, co_firstlineno", 9, 15),
    ("code.line_table", "PyCodeObject, co_lnotab", 9, 9),
    ("code.line_table", "PyCodeObject, co_linetable", 10, 15),
    ("code.instructions", "PyCodeObject, co_code_adaptive", 11, 15),
    ("code.first_traceable", "PyCodeObject, _co_firsttraceable", 11, 15),
    ("code.version", "PyCodeObject, co_version", 12, 15),
    ("string.compact_data", "PyUnicodeObject, data", 9, 15),
    ("string.ascii_data", "PyCompactUnicodeObject, utf8_length", 9, 15),
]


@each_version
def test_layouts_are_those_of_the_headers(tmp_path, version):
    minor = int(version[2:])
    headers = ["Python.h", "stddef.h", "frameobject.h"]
    headers += ["internal/pycore_runtime.h", "internal/pycore_interp.h"]
    if minor >= 11:
        headers += ["internal/pycore_interpframe.h" if minor >= 14 else "internal/pycore_frame.h"]
        headers += ["internal/pycore_dict.h"]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += '#include "cupti_hooks/format/python_layouts.h"\nint main(void) {\n'
    source += f"struct python_layout layout = python_layouts[{minor}];\n"
    for ours, theirs, first, last in FIELDS:
        if first <= minor <= last:
            source += f'if (layout.{ours} != offsetof({theirs})) puts("{ours}");\n'
    options = ["-DPy_BUILD_CORE", f"-I{REPO}", f"-I{fetch(version)}/include/python{version}"]
    run("cc", *options, "-xc", "-", "-o", tmp_path / "check", input=source + "}")
    assert run(tmp_path / "check").stdout == ""
