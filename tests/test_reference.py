import runpy
from pathlib import Path

import lnre_spark as lnre
from lnre_spark.analyses.jobs import JOBS

ROOT = Path(__file__).resolve().parents[1]


def test_the_reference_is_current_and_complete():
    page = runpy.run_path(str(ROOT / "scripts/api_reference.py"))["reference"]()
    assert [n for n in dir(lnre) if n[0] != "_" and f"\n### {n}\n" not in page] == []
    flags = {each.flag for settings in JOBS.values() for each in settings.options().values()}
    assert [flag for flag in flags if f"| `{flag}` |" not in page] == []
    is_current = (ROOT / "docs/api.md").read_text(encoding="utf-8") == page
    assert is_current, "docs/api.md is out of date; run: make docs"
