"""One program, built in every way, gives the same sites and counts or says what is lacking."""

import dataclasses
import shutil
from pathlib import Path

import pytest
from harness import REPO, line_of, run
from symbolizer.symbolizing import build_id, disagreements_with_llvm

from builds.building import (
    PROGRAM_MARKS,
    SOURCES,
    addresses_by_module,
    check_exact,
    gpu_rows,
)

# For program.cu, and for host.cpp where that differs.
BUILDS = {
    "unoptimised": ("g++ -O0 -g", None),
    "dwarf4": ("g++ -O2 -gdwarf-4", None),
    "dwarf5": ("g++ -O3 -gdwarf-5", None),
    "g1": ("g++ -O2 -g1", None),
    "clang": ("clang++ -O2 -g", None),
    "gcc-and-clang": ("g++ -O2 -g", "clang++ -O2 -gdwarf-4"),
    "clang-and-gcc": ("clang++ -O2 -g -fuse-ld=lld", "g++ -O2 -gdwarf-4"),
    "lto": ("g++ -O2 -g -flto", None),
    "clang-lto": ("clang++ -O2 -g -flto=thin -fuse-ld=lld", None),
    "split": ("g++ -O2 -g -gsplit-dwarf", None),
    "compressed": ("g++ -O2 -g -gz", None),
    "not-pie": ("g++ -O2 -g -fno-pie -no-pie", None),
    "collected-sections": ("g++ -O2 -g -ffunction-sections -Wl,--gc-sections", None),
    "no-build-id": ("g++ -O2 -g -Wl,--build-id=none", None),
}


def check_against_llvm(recording):
    modules = addresses_by_module(recording)
    assert modules
    for module, addresses in modules.items():
        assert not list(disagreements_with_llvm(module, addresses))


def check_without_lines(recording, *advice):
    """Nothing is lost, nothing is on a line, and a warning gives the cure."""
    totals = recording.totals
    assert (totals["launches"], totals["copies"], totals["memsets"]) == (14, 1, 1)
    for row in gpu_rows(recording.rows):
        assert (row["line"], bool(row["approximate"])) == (None, True), recording.text()
    for words in advice:
        assert words in recording.warnings


def launches_by_function(recording):
    launches = {}
    for row in recording.rows:
        if row["launches"]:
            launches[row["function"]] = launches.get(row["function"], 0) + row["launches"]
    return launches


def test_the_usual_build(backend):
    check_exact(backend.record("builds/program"))


@pytest.mark.parametrize("name", BUILDS)
def test_same_sites_and_counts(builder, name):
    recording = builder.record(builder.program(*BUILDS[name]))
    check_exact(recording)
    check_against_llvm(recording)


@pytest.mark.parametrize("app", ["gather", "gather-O0", "softmax"])
def test_thrust_stacks_agree_with_llvm_symbolizer(standin, app):
    check_against_llvm(standin.record(app))


def test_clang_g1_lacks_only_the_namespaces_of_inlined_calls(builder):
    recording = builder.record(builder.program("clang++ -O2 -g1"))
    marks = [dataclasses.replace(mark, call=mark.call.split("::")[-1]) for mark in PROGRAM_MARKS]
    check_exact(recording, marks)
    check_against_llvm(recording)


@pytest.mark.parametrize("version", [4, 5])
def test_clang_split_dwarf_has_the_frames_of_the_unsplit_build(builder, version):
    """llvm-symbolizer 14 loses inlined calls in such a .dwo, so it is given the unsplit build."""
    unsplit = builder.program(f"clang++ -O2 -gdwarf-{version}").rename(builder.folder / "unsplit")
    program = builder.program(f"clang++ -O2 -gdwarf-{version} -gsplit-dwarf")
    recording = builder.record(program)
    check_exact(recording)
    addresses = addresses_by_module(recording)[str(program)]
    assert not list(disagreements_with_llvm(program, addresses, twin=unsplit))


def test_shared_runtime(builder):
    check_exact(builder.record(builder.program("g++ -O2 -g", runtime="-lcudart")))


class TestDebugInformationElsewhere:
    @pytest.fixture
    def program(self, standin, tmp_path):
        return Path(shutil.copy(standin.app("builds/program"), tmp_path))

    def move_out(self, program, debug_file):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", program, debug_file)
        run("strip", program)

    def test_zstd_sections(self, builder, program):
        run("objcopy", "--compress-debug-sections=zstd", program)
        check_exact(builder.record(program))

    def test_debug_link(self, builder, program):
        self.move_out(program, program.with_suffix(".debug"))
        run("objcopy", f"--add-gnu-debuglink={program}.debug", program)
        check_exact(builder.record(program))

    def test_build_id_folder(self, builder, program, tmp_path):
        digits = build_id(program)
        self.move_out(program, tmp_path / "debug/.build-id" / digits[:2] / f"{digits[2:]}.debug")
        check_exact(builder.record(program, options=["--debug-dir", tmp_path / "debug"]))

    def test_debuginfod_only_when_asked_for(self, builder, program, tmp_path):
        server, cache = tmp_path / "server", tmp_path / "cache"
        self.move_out(program, server / "buildid" / build_id(program) / "debuginfo")
        env = {"DEBUGINFOD_URLS": server.as_uri(), "DEBUGINFOD_CACHE_PATH": cache}
        check_without_lines(builder.record(program, env=env), "-g")
        assert not cache.exists()
        check_exact(builder.record(program, options=["--debuginfod"], env=env))

    def test_a_binary_rebuilt_before_the_run_ends(self, builder, program, standin):
        other = standin.app("builds/frames")
        script = '"$0" && rm "$0" && cp "$1" "$0"'
        check_without_lines(builder.record("sh", "-c", script, program, other), "changed")


def test_a_binary_without_a_build_id_is_noticed_to_change_too(builder, standin):
    program = builder.program("g++ -O2 -g -Wl,--build-id=none")
    script = '"$0" && rm "$0" && cp "$1" "$0"'
    recording = builder.record("sh", "-c", script, program, standin.app("builds/frames"))
    check_without_lines(recording, "changed")


def test_lineinfo_alone_gives_functions_and_the_right_flag(builder):
    """-lineinfo does nothing to the host compiler's flags."""
    recording = builder.record(builder.program("g++ -O0"))
    check_without_lines(recording, "100", "with -g")
    assert ("solver::initialise", "launcher::for_each") in {
        (row["function"], row["call"]) for row in recording.report("--library", "launcher")["rows"]
    }


def test_thrust_without_debug_information_keeps_the_outermost_library_symbol(
    builder, standin, tmp_path
):
    program = shutil.copy(standin.app("gather"), tmp_path)
    run("strip", "--strip-debug", program)
    recording = builder.record(program)
    assert recording.totals["launches"] == standin.record("gather").totals["launches"]
    rows = [row for row in recording.rows if row["launches"]]
    assert all(row["approximate"] and row["line"] is None for row in rows)
    assert {row["function"] for row in rows} == {"main"}
    assert any(row["call"].startswith(("thrust::", "cub::")) for row in rows), recording.text()


def test_a_missing_dwo_warns_and_gives_no_line(builder):
    program = builder.program("g++ -O2 -g -gsplit-dwarf")
    for dwo in builder.folder.glob("*.dwo"):
        dwo.unlink()
    recording = builder.record(program)
    check_without_lines(recording, ".dwo")
    assert launches_by_function(recording)["solver::relax"] == 4


def test_one_file_without_debug_information_leaves_the_other_exact(builder):
    recording = builder.record(builder.program("g++ -O2 -g", "g++ -O2"))
    for row in gpu_rows(recording.rows):
        if row["launches"]:
            assert any(mark.matches(row) for mark in PROGRAM_MARKS) and not row["approximate"]
        else:
            assert (row["function"], row["line"]) == ("first_scaled", None), recording.text()


def test_a_prefix_map_is_undone_by_a_source_map(builder):
    program = builder.program(f"g++ -O2 -g -fdebug-prefix-map={REPO}=/usr/src/app-1.0")
    recording = builder.record(program, options=["--source-map", f"/usr/src/app-1.0={REPO}"])
    check_exact(recording)
    assert "scale<<<1, COUNT>>>(values, factor);" in recording.text("annotate")


def test_a_moved_and_edited_tree_leaves_the_profile_as_it_was(builder, standin, tmp_path):
    tree = tmp_path / "my tree"
    shutil.copytree(SOURCES, tree / "test_apps" / "builds")
    program = shutil.copy(standin.app("builds/program"), tree)
    recording = builder.record(program, cwd=tree)
    before = recording.text("annotate", cwd=tmp_path)
    assert all(row["file"].startswith(str(tree)) for row in gpu_rows(recording.rows))

    source = tree / "test_apps" / "builds" / "program.cu"
    source.write_text("// a new line\n" + source.read_text().replace("factor", "gain"))
    shutil.copy(standin.app("builds/frames"), program)
    assert recording.text("annotate", cwd=tmp_path) == before
    tree.rename(tmp_path / "moved")
    assert recording.text("annotate", cwd=tmp_path) == before

    number = line_of(SOURCES / "program.cu", "(values, factor)")
    (line,) = (line for line in before.splitlines() if "(values, factor)" in line)
    assert f" {number} " in line
