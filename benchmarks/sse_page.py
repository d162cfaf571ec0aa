"""Slider to pixels on the Diversification page, at 300 tips and at 10,000.

Run it from the repository's root: python -m benchmarks.sse_page
"""

import time

from benchmarks.pair_page import latency
from tests.browser import chromium, fact, served


def main():
    with chromium() as browser, served() as address:
        for example in ("spurs", "large"):
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            start = time.perf_counter()
            page.goto(f"{address}/diversification?example={example}")
            tips = fact(page, "Tips").inner_text(timeout=120_000).split("root")[0]
            first = time.perf_counter() - start
            page.get_by_text("points, on the").wait_for(timeout=120_000)
            time.sleep(2)
            took = latency(page, "q open→spurred", 0.3, corner=(300, 200))
            print(f"{tips} tips: first picture {first:.1f} s, slider to pixels {took:.0f} ms")
            page.close()


if __name__ == "__main__":
    main()
