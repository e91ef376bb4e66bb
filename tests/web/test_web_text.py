"""Source text and names stay text, and what is missing is said."""

import pytest
from web_page import export

MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;{{script}}<!--"
MARKUP_FILE = "<b>&#%+ é.cu"


@pytest.fixture
def page(open_page, profiles):
    return open_page(profiles("awkward"))


def test_markup_is_shown_as_it_was_written(page):
    assert page.title().startswith(MARKUP)
    assert page.text_content("h1") == f"{MARKUP} on {MARKUP}"
    assert page.texts(".notice.warning > span") == page.report["warnings"]
    assert page.texts("#details pre") == [MARKUP]
    assert page.texts("#source td.code") == [
        f"// {MARKUP}",
        f'const char *text = "{MARKUP}',
        "/* never closed \\x1b[31m",
        "constructor __proto__",
    ]
    for site in page.listed_sites():
        page.click_site(site)
        assert page.locator("img").count() == 0
    assert "onerror" not in page.path.read_text(encoding="utf-8")


def test_an_odd_name_survives_the_address(page):
    page.click_label(f"{MARKUP_FILE}:4")
    page.reload()
    page.wait_until_drawn()
    assert page.text_content("#details h2").startswith(f"{MARKUP_FILE}:4")
    assert page.texts("#details pre") == ["k" * 5000, "bidi\\u202e\\xff"]


def test_the_policy_admits_only_the_pages_own_script_and_style(page):
    policy = page.get_attribute("meta[http-equiv]", "content")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<p>'")
    page.wait_for_timeout(100)
    assert all("TrustedHTML" in problem for problem in page.problems)
    page.problems.clear()


def test_approximate_sites_are_marked_with_their_cure(page):
    page.click_label("~no_lines")
    assert "build with -g" in page.text_content("#details .note")
    assert "No source line is known" in page.text_content("#source")
    assert "~no_lines" in page.text_content("#flame [aria-current='true']")


def test_python_is_highlighted_as_python(page):
    page.click_label("train.py:4")
    assert page.texts("#source .keyword") == ["def", "return"]
    assert page.texts("#source .comment") == ["# one step"]
    assert page.texts("#source .string") == ['"""Two', '    lines"""']


def test_cuda_is_highlighted(open_page, profiles):
    page = open_page(profiles("solver"))
    assert page.texts("#source [data-line='1'] .directive") == ["#include <thrust/device_vector.h>"]
    assert page.texts("#source [data-line='5'] .cuda") == ["<<<", ">>>"]
    assert page.texts("#source [data-line='24'] .number") == ["1e-6"]


def test_a_huge_file_keeps_the_lines_around_its_costs(page):
    page.click_label("part1.cu:10000")
    assert page.texts("#source .gap") == ["9,984 lines left out", "9,985 lines left out"]
    assert "value9999 " in page.text_content("#source [aria-current]")


def test_a_missing_file_keeps_its_costs(page):
    page.select_option("#source-file", label="missing.cu  (6.00 µs)")
    assert "missing.cu" in page.text_content("#source-note")
    assert page.amounts("#source [aria-current]") == [{"self_ns": 6000}]


def test_recursion_is_one_box(page):
    assert "descend × 4,999" in page.texts("#flame b")


def test_a_damaged_file_says_so(chromium, profiles, tmp_path):
    path = export(tmp_path / "page.html", profiles("solver"))
    path.write_text(path.read_text(encoding="utf-8").replace(">H4sI", ">AAAA"), encoding="utf-8")
    with chromium.new_page(offline=True) as tab:
        tab.goto(path.as_uri())
        assert "may be damaged" in tab.wait_for_selector("#failure").text_content()
