"""Control to pixels on the Structure page, and the commands with their start-up.

Run it from the repository's root: python -m benchmarks.structure_page
"""

import statistics
import subprocess
import sys
import time

from tests.browser import chromium, fact, served

# Type a value, then look at each frame until the top picture's pixels are new.
_TIME_ONE_CHANGE = """async ([label, value]) => {
  const all = (root) => [...root.querySelectorAll("*")].flatMap(
    (node) => node.shadowRoot ? [node, ...all(node.shadowRoot)] : [node])
  const canvas = all(document).find((node) => node.tagName == "CANVAS")
  const pixels = () => canvas.getContext("2d").getImageData(100, 20, 800, 150).data.reduce(
    (sum, byte) => (sum * 31 + byte) | 0, 0)
  const box = all(document).find((node) => node.ariaLabel == `${label} value`)
  const before = pixels(), start = performance.now()
  box.value = value
  box.dispatchEvent(new Event("change"))
  while (performance.now() - start < 3000) {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
    if (pixels() != before) break
  }
  return performance.now() - start
}"""

CHANGES = {
    "Rank": ([f"1e{power}" for power in (30, 9, 28, 11, 26, 13, 24, 15, 22)], 0.3),
    "Context": ([0.2, 1.1, 0.4, 1.3, 1], 1.0),
    "States": ([5, 2, 6, 4, 7], 1.2),
}


def main():
    for arguments in (["predict"], ["paths", "--rank", "1e30"]):
        start = time.perf_counter()
        command = [sys.executable, "-m", "phylolens.explorer", "hmm", *arguments]
        subprocess.run(command, check=True, capture_output=True)
        print(f"phylolens hmm {' '.join(arguments)}: {time.perf_counter() - start:.1f} s")
    with chromium() as browser, served() as address:
        for tab in ("a new server", "a second tab"):
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            start = time.perf_counter()
            page.goto(f"{address}/structure")
            fact(page, "Length").wait_for(timeout=120_000)
            print(f"first picture in {tab}: {time.perf_counter() - start:.1f} s")
            page.get_by_text("bits behind").wait_for(timeout=120_000)
        for label, (values, pause) in CHANGES.items():
            times = []
            for value in values:
                time.sleep(pause)
                times.append(page.evaluate(_TIME_ONE_CHANGE, [label, value]))
            print(f"{label} to pixels: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
