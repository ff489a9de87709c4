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
function* points(shape) {
  const box = shape.getBoundingClientRect();
  if (shape.tagName == "use") yield {x: box.x + box.width / 2, y: box.y + box.height / 2};
  else for (let at = 0; at < shape.getTotalLength(); at += 4)
    yield shape.getPointAtLength(at).matrixTransform(shape.getScreenCTM());
}
const inside = (p, box) => p.x > box.left && p.x < box.right && p.y > box.top && p.y < box.bottom;
for (const frame of document.querySelectorAll("iframe")) {
  const page = frame.contentDocument;
  page.write(REPORT);
  page.close();
  const root = page.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push(`scrolls sideways at ${frame.width}`);
  if (!page.querySelector("h1 + .finding")) faults.push("the finding does not come first");
  if (!page.images.length) faults.push("no figure");
  for (const each of page.querySelectorAll(".finding, dd, td.number"))
    if (/\\b(nan|inf|None)\\b|-0(\\.0+)?%/.test(each.textContent)) faults.push(each.textContent);
  for (const each of page.querySelectorAll(frame.width > 1000 ? "img, table" : "img"))
    if (each.offsetWidth > each.parentElement.clientWidth + 1)
      faults.push(`too wide at ${frame.width}: ${each.alt || each.rows[0].innerText}`);
  for (const image of [...page.images]) {
    const box = page.createElement("div");
    box.innerHTML = new TextDecoder().decode(
        Uint8Array.from(atob(image.src.split(",")[1]), c => c.charCodeAt(0)));
    page.body.append(box);
    const edge = box.querySelector("svg").getBoundingClientRect();
    for (const axis of box.querySelectorAll('[id^="matplotlib.axis"]')) {
      const ticks = [...axis.querySelectorAll('[id*="tick"] text')].map(each => each.textContent);
      const numeric = ticks.every(tick => /^[−-]?[\\d.,]+[kMBT%]?$/.test(tick));
      if (numeric && !axis.querySelector(':scope > [id^="text"]'))
        faults.push(`an axis has no label in: ${image.alt}`);
      if (new Set(ticks).size < Math.max(ticks.length, numeric ? 2 : 1))
        faults.push(`an axis has too few different ticks in: ${image.alt}`);
    }
    const data = '[id^="axes"] > [id^="line2d"] > path, [id^="axes"] > [id^="line2d"] use';
    const axes = box.querySelector('[id^="axes"] > [id^="patch"]').getBoundingClientRect();
    const drawn = [...box.querySelectorAll(data)].flatMap(shape => [...points(shape)])
        .filter(point => inside(point, axes));
    for (const label of box.querySelectorAll('[id^="legend"] text')) {
      const place = label.getBoundingClientRect();
      if (drawn.some(point => inside(point, place)))
        faults.push(`the legend covers data in: ${image.alt}`);
    }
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
