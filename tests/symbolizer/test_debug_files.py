"""Debug information outside the program, and programs that changed or are damaged."""

import os
import random
import re
import shutil
import struct

import pytest
from harness import run

from symbolizer.symbolizing import SYMBOLIZE, Capture, Debug, build_id, marks, names

METHOD = ["open", "hidden", "chain", "main_chain"]


@pytest.fixture
def program(workshop):
    return workshop.build("inlines.cpp", "g++ -O2 -g")


def split_off(program, debug_file, link=True):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("strip", program)
    if link:
        run("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    return debug_file


def by_build_id(folder, program):
    digits = build_id(program)
    return folder / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def check_whole(capture, *arguments, **options):
    stacks, module = capture.symbolize(*arguments, **options)
    assert (module.debug, module.problem) == (Debug.FULL, "")
    assert marks(stacks["method"]) == METHOD
    assert names(stacks["method"])[0] == "outer::box::open"
    return module


def check_no_lines(capture, debug, *arguments, **options):
    stacks, module = capture.symbolize(*arguments, **options)
    assert module.debug == debug
    assert not any(frame.mark for frames in stacks.values() for frame in frames)
    return module.problem


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(program, method):
    run("objcopy", f"--compress-debug-sections={method}", program)
    check_whole(Capture(program))


@pytest.mark.parametrize("place", ["inlines.debug", ".debug/inlines.debug"])
def test_a_debug_link(program, place):
    debug_file = split_off(program, program.parent / place)
    assert check_whole(Capture(program)).debug_path == str(debug_file)


def test_a_debug_link_without_a_build_id_is_checked_by_its_checksum(program):
    run("objcopy", "--remove-section=.note.gnu.build-id", program)
    debug_file = split_off(program, program.with_suffix(".debug"))
    check_whole(Capture(program))
    debug_file.write_bytes(debug_file.read_bytes() + b"\0")
    assert "inlines.debug" in check_no_lines(Capture(program), Debug.EXPORTS)


def test_the_debug_file_of_another_build_is_refused(workshop, program):
    debug_file = split_off(program, program.with_suffix(".debug"))
    split_off(workshop.build("inlines.cpp", "g++ -O1 -g", name="other"), debug_file)
    assert "another build" in check_no_lines(Capture(program), Debug.EXPORTS)


def test_a_build_id_folder(program, tmp_path):
    split_off(program, by_build_id(tmp_path / "debug", program), link=False)
    assert "stripped" in check_no_lines(Capture(program), Debug.EXPORTS)
    check_whole(Capture(program), tmp_path / "debug")


def test_what_dwz_moved_to_a_shared_file(program, tmp_path):
    twin = shutil.copy(program, tmp_path / "twin")
    run("dwz", "-m", "shared.debug", "-r", program, twin, cwd=tmp_path)
    check_whole(Capture(program))
    (tmp_path / "shared.debug").unlink()
    assert "shared.debug" in check_no_lines(Capture(program), Debug.SYMBOLS)


@pytest.mark.parametrize("compiler", ["g++ -gdwarf-4", "g++ -gdwarf-5", "clang++ -g"])
def test_a_missing_dwo_gives_names_and_no_lines(workshop, compiler):
    program = workshop.build("inlines.cpp", f"{compiler} -O2 -gsplit-dwarf")
    program.with_suffix(".dwo").unlink()
    assert "inlines.dwo is missing" in check_no_lines(Capture(program), Debug.DWO_MISSING)
    assert names(Capture(program).symbolize()[0]["method"]) == ["outer::chain", "main"]


def test_the_dwo_of_another_build_is_refused(workshop):
    program = workshop.build("inlines.cpp", "g++ -O2 -g -gsplit-dwarf")
    other = workshop.build("twins.cpp", "g++ -O2 -g -gsplit-dwarf")
    other.with_suffix(".dwo").replace(program.with_suffix(".dwo"))
    check_no_lines(Capture(program), Debug.DWO_MISSING)


def test_a_dwp_is_read_or_named(workshop):
    program = workshop.build("inlines.cpp", "clang++ -O2 -g -gsplit-dwarf")
    run("llvm-dwp", "-e", program, "-o", f"{program}.dwp")
    program.with_suffix(".dwo").unlink()
    version = run("pkg-config", "--modversion", "libdw").stdout
    if tuple(map(int, version.split("."))) >= (0, 191):
        check_whole(Capture(program))
    else:
        assert "inlines.dwp" in check_no_lines(Capture(program), Debug.DWO_MISSING)


class TestDebuginfod:
    @pytest.fixture
    def server(self, program, tmp_path):
        """A folder laid out as a server is, and the environment that points to it."""
        folder = tmp_path / "server"
        split_off(program, folder / "buildid" / build_id(program) / "debuginfo", link=False)
        return {"DEBUGINFOD_URLS": folder.as_uri(), "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"}

    def test_is_used_when_asked_for(self, program, server):
        check_whole(Capture(program), "--debuginfod", env=server)

    def test_is_not_used_merely_because_the_variable_is_set(self, program, server):
        check_no_lines(Capture(program), Debug.EXPORTS, env=server)
        assert not server["DEBUGINFOD_CACHE_PATH"].exists()

    def test_says_when_there_is_no_server(self, program, server):
        problem = check_no_lines(Capture(program), Debug.EXPORTS, "--debuginfod")
        assert "DEBUGINFOD_URLS is not set" in problem


class TestAChangedProgram:
    def test_gets_no_names(self, workshop, program):
        capture = Capture(program)
        workshop.build("inlines.cpp", "g++ -O1 -g")
        assert "has changed since it ran" in check_no_lines(capture, Debug.CHANGED)
        assert names(capture.symbolize()[0]["method"])[:2] == ["", ""]

    def test_is_named_from_the_old_debug_file(self, workshop, program, tmp_path):
        capture = Capture(program)
        split_off(program, by_build_id(tmp_path / "debug", program))
        workshop.build("inlines.cpp", "g++ -O1 -g")
        check_whole(capture, tmp_path / "debug")

    @pytest.mark.parametrize(
        ("spoil", "cause"),
        [
            (lambda path: None, "No such file"),
            (lambda path: path.write_text("#!/bin/sh\n"), "not an ELF file"),
            (lambda path: path.mkdir(), "not a regular file"),
            (os.mkfifo, "not a regular file"),
        ],
    )
    def test_that_cannot_be_read_says_why(self, program, spoil, cause):
        capture = Capture(program)
        program.unlink()
        spoil(program)
        assert cause in check_no_lines(capture, Debug.UNREADABLE)

    def test_that_is_cut_short_says_so(self, program):
        capture = Capture(program)
        program.write_bytes(program.read_bytes()[:-1000])
        assert "cut short" in check_no_lines(capture, Debug.UNREADABLE)


def debug_sections(contents):
    """The extents of the sections that are not loaded: DWARF, symbols and their names."""
    (table,) = struct.unpack_from("<Q", contents, 0x28)
    (count,) = struct.unpack_from("<H", contents, 0x3C)
    for index in range(1, count):
        _, _, _, address, offset, size = struct.unpack_from("<IIQQQQ", contents, table + 64 * index)
        if not address and size:
            yield range(offset, offset + size)


@pytest.mark.parametrize("flags", ["g++ -O2 -g", "clang++ -O2 -gdwarf-4", "g++ -O2 -g -gz"])
def test_damaged_debug_information_never_crashes(workshop, flags):
    program = workshop.build("inlines.cpp", flags)
    stacks = re.sub(
        rf"^(?!\n|.* {re.escape(str(program))}$).*\n", "", Capture(program).text, flags=re.M
    )
    contents = program.read_bytes()
    sections = list(debug_sections(contents))
    rng = random.Random(flags)
    text = ""
    for number in range(300):
        damaged = bytearray(contents)
        for _ in range(rng.choice([1, 3, 20])):
            damaged[rng.choice(rng.choice(sections))] = rng.choice([0, 0xFF, rng.randrange(256)])
        copy = workshop.folder / f"damaged{number}"
        copy.write_bytes(damaged)
        text += stacks.replace(str(program), str(copy))
    output = run(SYMBOLIZE, input=text, env={"ASAN_OPTIONS": "allocator_may_return_null=1"}).stdout
    assert len(re.findall(r"^module\t", output, re.M)) == 300
