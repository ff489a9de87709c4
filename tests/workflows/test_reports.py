"""Every job's report in a real browser, wide and narrow."""

import json
import os
import re
import shutil
import subprocess

import pytest

from lnre_spark.cli.main import task
from tests.platforms.test_cluster import OPTIONS, arguments

pytestmark = pytest.mark.slow

# Frames give exact widths, and figures are put inline so that their labels can be measured.
PROBE = """<iframe width="1200" height="900"></iframe><iframe width="380" height="900"></iframe>
<pre id="faults"></pre><script>
const faults = [];
const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
for (const frame of document.querySelectorAll("iframe")) {
  const page = frame.contentDocument;
  page.write(REPORT);
  page.close();
  const root = page.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push(`scrolls sideways at ${frame.width}`);
  if (!page.querySelector("h1 + .finding")) faults.push("the finding does not come first");
  if (!page.images.length) faults.push("no figure");
  for (const image of [...page.images]) {
    const box = page.createElement("div");
    box.innerHTML = new TextDecoder().decode(
        Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt(0)));
    page.body.append(box);
    const edge = box.querySelector("svg").getBoundingClientRect();
    const named = box.querySelectorAll('[id^="matplotlib.axis"] > [id^="text"]');
    if (!named.length) faults.push(`no axis label in: ${image.alt}`);
    const labels = [...box.querySelectorAll("text")].filter(each => each.textContent.trim());
    labels.forEach((label, index) => {
      const place = label.getBoundingClientRect();
      if (place.left < edge.left - 2 || place.right > edge.right + 2)
        faults.push(`${label.textContent} is cut off in: ${image.alt}`);
      for (const other of labels.slice(index + 1))
        if (overlap(place, other.getBoundingClientRect()))
          faults.push(`${label.textContent} overlaps ${other.textContent} in: ${image.alt}`);
    });
    box.remove();
  }
}
document.getElementById("faults").textContent = JSON.stringify([...new Set(faults)]);
</script>"""


def layout_faults(report, scratch):
    source = json.dumps(report.read_text(encoding="utf-8")).replace("<", "\\u003c")
    (scratch / "probe.html").write_text(PROBE.replace("REPORT", source))
    command = [
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *(f"--user-data-dir={scratch}/browser", "--dump-dom", (scratch / "probe.html").as_uri()),
    ]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(re.search('<pre id="faults">(.*?)</pre>', page)[1])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("job", OPTIONS)
def test_a_report_is_laid_out_well(spark, news, tmp_path, job):
    task([job, *arguments(job, news, tmp_path / "out")])
    assert layout_faults(tmp_path / "out/report.html", tmp_path) == []
