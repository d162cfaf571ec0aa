"""Slider to pixels on the Training page, and how soon its example is trained.

Run it from the repository's root: python -m benchmarks.training_page
"""

import statistics
import time

from tests.browser import chromium, fact, served

_TIME_ONE_CHANGE = """async ([label, value, plot]) => {
  const found = [], visit = (root) => root.querySelectorAll("*").forEach(
    (node) => { found.push(node); if (node.shadowRoot) visit(node.shadowRoot) })
  visit(document)
  const canvas = found.filter((it) => it.matches(".bk-Canvas"))[plot].shadowRoot
    .querySelector("canvas"), box = found.find((it) => it.ariaLabel == `${label} value`)
  const pixels = () => canvas.getContext("2d").getImageData(80, 40, 300, 140).data.reduce(
    (sum, byte) => (sum * 31 + byte) | 0, 0)
  const before = pixels(), start = performance.now()
  Object.assign(box, {value}).dispatchEvent(new Event("change"))
  while (pixels() == before && performance.now() - start < 3000)
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
  return performance.now() - start
}"""

# The label, the values to type, and which plot to watch.
CHANGES = ("Replay", [0, 90, 10, 70, 20, 100] * 2, 2), ("Time of a pair", [0.1, 2, 0.3, 4] * 3, 3)


def main():
    with chromium() as browser, served() as address:
        for tab in ("a new server", "a second tab"):
            page = browser.new_page(viewport={"width": 1440, "height": 1330})
            page.set_default_timeout(120_000)
            start = time.perf_counter()
            page.goto(f"{address}/training")
            fact(page, "Round").wait_for()
            first = time.perf_counter() - start
            fact(page, "Round").filter(has_not_text="training").wait_for()
            print(
                f"{tab}: first picture {first:.1f} s, trained {time.perf_counter() - start:.1f} s"
            )
        for label, values, plot in CHANGES:
            times = []
            for value in values:
                time.sleep(0.4)
                times.append(page.evaluate(_TIME_ONE_CHANGE, [label, value, plot]))
            print(f"{label} to pixels: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
