"""Recordings made on a real GPU, replayed from their spools by today's attrib."""

import json
import tarfile

from harness.backend import Backend, locked, recording_name
from harness.command import REPO, attrib
from harness.recording import Recording

SPOOL = ".attrib.spool"
FIXTURES = REPO / "tests" / "fixtures"
# A released archive never changes, so that old spools stay tested. New recordings go in the last.
RELEASED_ARCHIVES = [FIXTURES / "recordings.tar.xz"]
CURRENT_ARCHIVE = FIXTURES / "recordings-2.tar.xz"


def archives():
    return [path for path in (*RELEASED_ARCHIVES, CURRENT_ARCHIVE) if path.exists()]


def unpack(path, folder):
    with tarfile.open(path) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)


def recording_names(paths):
    for path in paths:
        with tarfile.open(path) as archive:
            names = archive.getnames()
        yield from (name.removesuffix(SPOOL) for name in names if name.endswith(SPOOL))


class Replay(Backend):
    """Stands for a real GPU wherever a test only asks for a recording."""

    name = "replay"  # of its folder
    archive = None  # its own, in place of those of tests/fixtures

    def __init__(self, cache):
        super().__init__(True, cache)

    def unpacked(self):
        folder = self.cache / self.name
        with locked(self.cache / f"{self.name}.lock"):
            if not folder.exists():
                for path in [self.archive] if self.archive else archives():
                    unpack(path, folder)
        return folder

    def record(self, app, *args, options=(), env=None, status=0, source=None, keep=True):
        name = recording_name(app, args, options, env)
        assert (self.unpacked() / f"{name}.json").exists(), f"tests/fixtures lacks {name}"
        recording = self.load(name, str(args[0]) if args else None)
        assert status in (None, recording.status)
        return recording

    def load(self, name, case=None):
        folder = self.unpacked()
        profile = folder / f"{name}.attrib"
        with locked(profile.with_suffix(".lock")):
            if not profile.exists():
                # From a folder with no programs or sources in it, as on a user's laptop.
                attrib("recover", "--keep-spool", "-o", profile, f"{profile}.spool", cwd=folder)
        outcome = json.loads(profile.with_suffix(".json").read_text())
        # The marks are those of the source as it was then. The report stands in for run's summary.
        source = folder / outcome["source"]
        summary = attrib("report", profile).stdout
        return Recording(profile, source, case, outcome["status"], outcome["stdout"], summary)
