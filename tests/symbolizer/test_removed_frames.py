"""Frames that the optimiser removed or merged: tail calls and folded functions."""

import re

import pytest
from harness import run

from symbolizer.symbolizing import PROGRAMS, Capture, Flag, marks, names, symbolize

BUILDS_WITH_CALL_SITES = [
    "g++ -O2 -g",
    "g++ -O2 -gdwarf-4",
    "g++ -O2 -g -fno-plt",
    "g++ -O2 -g -fcf-protection -Wl,-z,ibtplt",
    "g++ -O2 -g -no-pie -fno-pie",
    "g++ -O2 -g -flto",
    "g++ -O2 -g -gsplit-dwarf",
    "clang++ -O2 -g -fuse-ld=lld",
    "clang++ -O2 -gdwarf-4",
]


def build_tails(workshop, flags, library_flags="-g"):
    library_flags = f"g++ -O2 -shared -fPIC {library_flags}"
    library = workshop.build("forward.cpp", library_flags, name="libforward.so")
    return Capture(workshop.build("tails.cpp", flags, library)), library


def flagged(frames):
    return [(frame.mark, frame.flags) for frame in frames]


@pytest.mark.parametrize("flags", BUILDS_WITH_CALL_SITES)
def test_what_is_certain_is_rebuilt_and_the_rest_is_flagged(workshop, flags):
    capture, library = build_tails(workshop, flags)
    stacks, _ = capture.symbolize(also_open=[library])
    assert flagged(stacks["chain"]) == [
        ("last", Flag.REBUILT),
        ("inlined", Flag.REBUILT | Flag.INLINED),
        ("first", Flag.REBUILT),
        ("main_chain", 0),
    ]
    assert flagged(stacks["one way fits"]) == [("one_way_fits", Flag.REBUILT), ("main_one_way", 0)]
    assert flagged(stacks["both ways fit"]) == [("main_both_ways", Flag.CALLEE_MISSING)]
    assert flagged(stacks["fork"]) == [
        ("before_the_fork", Flag.REBUILT | Flag.CALLEE_MISSING),
        ("main_fork", 0),
    ]
    assert flagged(stacks["pointer"]) == [
        ("through_pointer", Flag.REBUILT | Flag.INDIRECT_CALL),
        ("main_pointer", 0),
    ]
    assert flagged(stacks["virtual"]) == [("main_virtual", Flag.INDIRECT_CALL)]
    assert flagged(stacks["library"]) == [("forward", Flag.REBUILT), ("main_library", 0)]
    assert flagged(stacks["direct"]) == [("main_direct", 0)]
    assert flagged(stacks["cold"]) == [("cold", 0), ("main_cold", 0)]


def test_g1_notices_a_missing_frame_and_no_other(workshop):
    stacks, _ = build_tails(workshop, "g++ -O2 -g1")[0].symbolize()
    assert flagged(stacks["chain"]) == [("main_chain", Flag.CALLEE_MISSING)]
    assert flagged(stacks["direct"]) == [("main_direct", 0)]
    assert flagged(stacks["cold"]) == [("cold", 0), ("main_cold", 0)]


def test_the_advised_flag_keeps_every_frame(workshop):
    flags = "-g1 -fno-optimize-sibling-calls"
    stacks, _ = build_tails(workshop, f"g++ -O2 {flags}", flags)[0].symbolize()
    assert marks(stacks["chain"]) == ["last", "inlined", "first", "main_chain"]
    assert names(stacks["virtual"]) == ["task::run", "main"]
    assert not any(Flag.CALLEE_MISSING in f.flags for frames in stacks.values() for f in frames)


def test_a_stripped_function_that_jumped_away_keeps_its_name(workshop):
    capture, library = build_tails(workshop, "g++ -O2 -g", library_flags="-s")
    jumped, caller = capture.symbolize(also_open=[library])[0]["library"]
    assert (jumped.name, jumped.line) == ("forward_from_library", 0)
    assert jumped.flags == Flag.REBUILT | Flag.CALLEE_MISSING
    assert (caller.mark, caller.flags) == ("main_library", 0)


def test_a_call_into_an_unknown_module_is_flagged(workshop):
    stacks, _ = build_tails(workshop, "g++ -O2 -g")[0].symbolize()
    assert flagged(stacks["library"]) == [("main_library", Flag.CALLEE_MISSING)]


def test_aarch64(tmp_path):
    library = tmp_path / "arm.so"
    flags = "--target=aarch64-linux-gnu -O2 -g -fPIC -shared -nostdlib -fuse-ld=lld"
    run("clang++", *flags.split(), PROGRAMS / "freestanding.cpp", "-o", library)
    listing = run("llvm-objdump", "-d", library).stdout
    calls = [re.search(rf"(\w+):.*\bbl\b.*<{name}", listing)[1] for name in ("capture", "hop")]
    (stack,), _ = symbolize("".join(f"{int(at, 16) + 4:x} - {library}\n" for at in calls) + "\n")
    assert flagged(stack) == [("leaf", 0), ("hop", Flag.REBUILT), ("root", 0)]


@pytest.mark.parametrize(
    "flags",
    [
        "g++ -O2 -g -DLINKAGE=static",
        "g++ -O2 -g",
        "g++ -O2 -g -flto",
        "g++ -O2 -g -fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all",
        "clang++ -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all",
    ],
)
def test_a_twin_has_its_own_line_or_is_flagged_as_folded(workshop, flags):
    stacks, _ = Capture(workshop.build("twins.cpp", flags), "left", "right").symbolize()
    for side in ("left", "right"):
        twin, caller = stacks[side][0], stacks[side][-1]
        assert Flag.FOLDED in twin.flags or (twin.name, twin.mark) == (side, side)
        assert (caller.mark, caller.flags) == (f"main_{side}", 0)
    assert stacks["single"][0].flags == 0


def test_a_function_that_gcc_split_is_not_its_own_caller(workshop):
    program = workshop.build("early_return.cpp", "g++ -O2 -g")
    assert ".part.0" in run("nm", program).stdout
    stacks, _ = Capture(program).symbolize()
    assert flagged(stacks["first"]) == [("work", 0), ("main_first", 0)]
    assert marks(stacks["recursion"]) == ["bottom", "recurse", "recurse", "main_recurse"]


@pytest.mark.parametrize("flags", ["g++ -Os -g", "g++ -O2 -g", "clang++ -O2 -g"])
def test_a_call_that_branches_share_has_none_of_their_lines(workshop, flags):
    stacks, _ = Capture(workshop.build("branches.cpp", flags)).symbolize()
    for way in ("zero", "one", "two"):
        call, caller = stacks[way]
        assert call.mark == way or (call.name, call.line) == ("choose", 0)
        assert caller.mark == "main_choose"
    assert stacks["rejoined"][0].mark == "rejoined"
