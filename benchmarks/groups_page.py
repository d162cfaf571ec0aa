"""From a change of a slider on the Geometry page to the new verdict in the browser.

Run it from the repository's root: python -m benchmarks.groups_page
"""

import statistics
import time

from tests.browser import chromium, served

# Make a change, then look at each frame until the element with this label has new text.
_TIME_ONE_CHANGE = """async ([slider, table, value]) => {
  const all = (root) => [...root.querySelectorAll("*")].flatMap(
    (node) => node.shadowRoot ? [node, ...all(node.shadowRoot)] : [node])
  const [box, shown] = [`${slider} value`, table].map(
    (label) => all(document).find((node) => node.ariaLabel == label))
  const before = shown.textContent, start = performance.now()
  box.value = value
  box.dispatchEvent(new Event("change"))
  while (performance.now() - start < 20000) {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
    if (shown.textContent != before) return performance.now() - start
  }
  throw new Error("the answer did not change")
}"""

CASES = (
    ("tripod", "", "Sites with pattern 000", "Edges", 7),
    ("three JC quartets", "?example=opuntia", "Sites with pattern AAAA", "Edges", 30),
    ("K3P embedding", "?view=embedding", "A↔T, C↔G", "Rates", 0.02),
)


def main():
    with chromium() as browser, served() as address:
        for name, query, slider, table, step in CASES:
            page, start = (
                browser.new_page(viewport={"width": 1440, "height": 900}),
                time.perf_counter(),
            )
            page.goto(f"{address}/geometry{query}")
            page.get_by_role("table", name=table, exact=True).get_by_role("cell").first.wait_for()
            opened = time.perf_counter() - start
            time.sleep(2)
            times = [
                page.evaluate(_TIME_ONE_CHANGE, [slider, table, step * k]) for k in range(1, 18)
            ]
            print(f"{name}: opens in {opened:.1f} s; {statistics.median(times[2:]):.0f} ms a step")
            page.close()


if __name__ == "__main__":
    main()
