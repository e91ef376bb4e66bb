"""Recordings of test_apps/lines/ made with --lines, on a GPU or replayed from the fixture."""

import json
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

from harness import REPO, attrib, report
from harness.backend import locked

ARCHIVE = Path(__file__).with_name("recordings.tar.xz")
APPS = REPO / "test_apps" / "lines"


@dataclass
class Sampled:
    profile: Path
    source: Path

    def line(self, mark):
        """The line with this `as NAME` mark, or after it if the mark stands alone."""
        for number, text in enumerate(self.source.read_text().splitlines(), 1):
            if re.search(rf"// as {mark}$", text):
                return number + text.lstrip().startswith("//")
        raise AssertionError(f"{self.source} has no mark {mark}")

    def label(self, mark):
        return f"{self.source.name}:{self.line(mark)}"

    def report(self, *options):
        return report(*options, self.profile)

    def annotation(self, *options):
        return json.loads(attrib("annotate", "--format", "json", *options, self.profile).stdout)

    def kernel(self, site):
        """The one kernel that the marked line launches."""
        (row,) = (row for row in self.report("--site", self.label(site))["rows"] if row["launches"])
        (kernel,) = row["kernels"]
        return kernel

    def shares(self, site):
        """Each sampled line's share of a site's kernel time, as `annotate --site` has them."""
        annotation = self.annotation("--site", self.label(site))
        return {
            f"{Path(file['file']).name}:{line['line']}": line["device_ns"]
            / annotation["totals"]["kernel_ns"]
            for file in annotation["files"]
            for line in file["lines"]
            if line["samples"]
        }

    def warnings(self):
        return "\n".join(self.report()["warnings"])


def source_of(app):
    return APPS / ("kernels.cu" if app == "no_lineinfo" else f"{app}.cu")


def record(gpu, app, *args, env=None):
    path, source = gpu.app(f"lines/{app}"), source_of(app)
    name = ".".join([app, *args, *(env or {}).values()])
    profile = gpu.cache / f"lines.{name}.attrib"
    with locked(profile.with_suffix(".lock")):
        if not profile.exists():
            run = gpu.attrib("run", "--lines", "--keep-spool", "-o", profile, path, *args, env=env)
            profile.with_suffix(".json").write_text(json.dumps([0, run.stdout, run.stderr]))
            gpu.keep(profile, source)
    return Sampled(profile, source)


def replay(cache, app, *args):
    folder = cache / "lines-replay"
    profile = folder / f"lines.{'.'.join([app, *args])}.attrib"
    with locked(cache / "lines-replay.lock"):
        if not folder.exists():
            with tarfile.open(ARCHIVE) as archive:
                archive.extraction_filter = getattr(tarfile, "data_filter", None)
                archive.extractall(folder)
        if not profile.exists():
            attrib("recover", "--keep-spool", "-o", profile, f"{profile}.spool", cwd=folder)
    return Sampled(profile, folder / source_of(app).name)
