import re

import pytest
from playwright.sync_api import expect

from tests.browser import download, fact, type_value, unfold, upload

pytestmark = pytest.mark.browser

ALIGNMENT = ">a\nAACCGGTTAAC\n>b\nAACCGGTTCCC\n><img>\nAACCGGTTAAC\n>d\nAACCGGTTCCT\n"


def test_from_example_8_to_a_quartet_and_to_the_simplex(page, server):
    page.goto(f"{server}/geometry")
    expect(fact(page, "Verdict")).to_have_text("No ML estimate: edge 2 runs to infinity")
    expect(fact(page, "On the open stratum")).to_contain_text("92 of 92")
    type_value(page, "Sites with pattern 000", 300)
    expect(fact(page, "Verdict")).to_contain_text("The ML estimate exists")
    box = page.get_by_label("Count of 111")
    box.fill("0")
    box.press("Enter")
    expect(fact(page, "On the open stratum")).to_contain_text(re.compile(r"[1-8]\d of 92"))
    expect(page).to_have_url(re.compile("counts=300%2C11.*%2C0"))

    upload(page, "Open an alignment or counts", "short.txt", "1 2 3")
    expect(page.get_by_text("short.txt: there are 3 counts")).to_be_visible()
    upload(page, "Open an alignment or counts", "four.fasta", ALIGNMENT)
    expect(fact(page, "The three quartets")).to_contain_text("The best quartet is a, <img> | b, d")
    expect(fact(page, "Misfit, G")).to_contain_text("the model is not rejected")
    page.locator("tr[tabindex]").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(fact(page, "Verdict on a, d | b, <img>")).to_contain_text("(1,4)")
    unfold(page, "Export and save")
    assert b'"bootstrap_support"' in download(page, "Download result")

    page.get_by_role("button", name="Embedding").click()
    expect(fact(page, "Embeddable share of the simplex")).to_contain_text("3/32")
    title = page.get_by_role("heading", name="The embeddable region").bounding_box()
    page.mouse.move(title["x"] + 120, title["y"] + 350)
    page.mouse.down()
    page.mouse.move(title["x"] + 300, title["y"] + 300, steps=3)
    page.mouse.up()
    expect(page.get_by_text("Not embeddable")).to_be_visible()

    def body():
        return download(page, "Download figure")

    page.get_by_role("combobox", name="Figure").select_option("solid")
    page.get_by_role("combobox", name="Format").select_option("PNG")
    unturned = body()
    assert body() == unturned
    page.get_by_role("button", name="Left").click()
    assert body() != unturned
