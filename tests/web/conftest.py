"""Headless Chromium, driven through Playwright, and the profiles that the page's tests open."""

import os
import shutil
import sys

import pytest
from harness import BUILD, REPO, run
from web_page import Page, export

sys.path.append(str(REPO / "tests" / "views"))

import scripted_programs  # noqa: E402


def find_browser():
    """A snap has a /tmp of its own, and so cannot open the tests' files."""
    for name in filter(None, (os.environ.get("CHROMIUM"), "chromium", "google-chrome")):
        path = shutil.which(name)
        if path and "/snap" not in path + os.path.realpath(path):
            return path
    return None


@pytest.fixture(scope="session")
def chromium():
    path = find_browser()
    if not path:
        pytest.skip("needs Chromium or Chrome, and not as a snap; $CHROMIUM may name one")
    api = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, tmp_path):
    """Exports with the given arguments and opens the file. Console output or a request fails."""
    pages = []

    def open_(*args, address="", **options):
        path = export(tmp_path / f"page{len(pages)}.html", *args)
        pages.append(Page(chromium, path, args, address, options))
        return pages[-1]

    yield open_
    for page in pages:
        page.close()
    assert [problem for page in pages for problem in page.problems] == []


@pytest.fixture(scope="session")
def profiles(tmp_path_factory):
    """Returns the path of a named profile, which it makes when first asked."""
    folder = tmp_path_factory.mktemp("profiles")

    def profile(name, *numbers):
        path = folder / f"{'-'.join(map(str, (name, *numbers)))}.attrib"
        if name == "softmax":
            return REPO / "tests" / "fixtures" / "softmax.attrib"
        if path.exists():
            return path
        if hasattr(scripted_programs, name):
            getattr(scripted_programs, name)(*numbers).save(folder, path.name)
        else:
            run(BUILD / "tests" / "made_up_profile", path, name, *numbers)
        return path

    return profile
