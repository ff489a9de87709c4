"""The manual's examples run and print what it shows, and its links lead somewhere.

Output is shown either below a `$ lnre` line, or as a `text` block right after an example.
"""

import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from lnre_spark.cli.main import task

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHARED_CORPORA = ("au_pm_transcripts", "beige_book", "eltec_de", "ruslit_ru", "un_debates")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(?!\$ )(.*?)^```)?", re.M | re.S)


class Example(NamedTuple):
    language: str  # "python", or "lnre" for the arguments of one command
    code: str
    shown: str


def examples(text):
    found = []
    for language, code, shown in BLOCK.findall(text):
        code = code.replace("\\\n", " ")
        if language == "python":
            found.append(Example("python", code, shown))
        elif language == "sh" and shown and code.startswith("lnre "):
            found.append(Example("lnre", code.removeprefix("lnre "), shown))
        elif language in ("console", "text"):
            commands = re.findall(r"^\$ lnre (.*)\n((?:(?!\$ ).*\n)*)", code + shown, re.M)
            found += [Example("lnre", *command) for command in commands]
    return found


def lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def test_examples_are_found_with_their_output():
    text = (
        "```python\nprint(1)\n```\n\n```text\n1\n```\n\n"
        "```sh\nlnre a\n```\n\n```text\n2\n```\n\n"
        "```sh\nmake\n```\n\n```text\n$ lnre b \\\n  c\n3\n$ lnre d\n```\n\n"
        "Prose.\n\n```text\nx = 1\n```\n"
    )
    found = [(each.code.split(), each.shown) for each in examples(text)]
    assert found == [(["print(1)"], "1\n"), (["a"], "2\n"), (["b", "c"], "3\n"), (["d"], "")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_examples_print_what_is_shown(request, spark, news, tmp_path, monkeypatch, capsys, page):
    found = examples(page.read_text("utf-8"))
    all_code = "\n".join(example.code for example in found)
    folder = tmp_path / "project"
    folder.mkdir()
    shutil.copy(news, folder)
    if "../shared" in all_code:
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared"))
    for name in SHARED_CORPORA:
        if f"{name}.parquet" in all_code:
            shutil.copy(request.getfixturevalue("shared") / "corpora" / f"{name}.parquet", folder)
    monkeypatch.chdir(folder)

    names = {"spark": spark}
    for language, code, shown in found:
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            task(shlex.split(code, comments=True))
        printed = lines(capsys.readouterr().out)
        # A page may leave out whole lines, such as the last one, which says where the results are.
        assert [line for line in printed if line in lines(shown)] == lines(shown), printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
