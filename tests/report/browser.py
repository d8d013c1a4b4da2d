"""Uses pages as a reader would: browser.py CHROMIUM FOLDER TEXT.

The folder has report.html, compare.html, hostile.html, in which agents wrote TEXT, and large.html.
"""

import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def report(page: Page) -> None:
    expect(page.locator(".lead")).to_contain_text("of 120 trials on 30 tasks")
    assert page.locator("svg").count() == 7
    assert page.evaluate("getComputedStyle(document.body).display") == "grid"
    expect(page.locator("#grid th")).to_contain_text(["Task", "Passed", "radius", "method"])
    expect(page.locator("#grid tbody tr")).to_have_count(25)
    page.locator("#grid").get_by_role("button", name="Next").click()
    expect(page.locator("#grid .pager span")).to_have_text("26–30 of 30 tasks")
    page.fill("#grid-search", "CAPSID-28")
    page.locator("#grid a.mark.pass").first.click()
    expect(page.locator("#trial-title")).to_contain_text("capsid-28 #")
    expect(page.locator("dialog .flag.pass").first).to_have_text(
        "Milestone reached: structure read"
    )
    call = page.locator("dialog details").last
    call.locator("summary").click()
    assert len(call.locator("code.run").inner_text()) == 64
    expect(call.locator("pre").last).to_contain_text("112.4372")
    page.reload()
    expect(page.locator("#trial-title")).to_contain_text("capsid-28 #")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    page.select_option("#trials-filter", index=2)
    expect(page.locator("#trials .pill.pass")).to_have_count(0)
    page.get_by_role("button", name="Tokens").click()
    cells = page.locator("#trials tbody td:nth-child(4)").all_inner_texts()
    tokens = [int(cell.replace(",", "")) for cell in cells]
    assert len(tokens) == 25 and tokens == sorted(tokens, reverse=True)
    example = page.locator("#failures a").first
    example.click()
    expect(page.locator("#trial-title")).to_have_text(example.inner_text())
    page.click("#trial-close")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 800})


def compare(page: Page) -> None:
    page.locator("#where a").first.click()
    expect(page.locator("dialog .verdict b")).to_have_text(["A: a.jsonl", "B: b.jsonl"])
    expect(page.locator("dialog .verdict .pill.pass")).to_have_count(1)


def hostile(page: Page) -> None:
    page.locator("#trials tbody a").first.click()
    for part in ["#results", "#failures", "#grid", "#trials", "#trial-title", "dialog .trace"]:
        expect(page.locator(part)).to_contain_text(sys.argv[3][:20])
    assert page.locator("img, iframe, [onerror]").count() == 0
    assert page.locator("script").count() == 2
    assert not {"\x1b", "\u202e"} & set(page.locator("main").text_content() or "\x1b")


def large(page: Page) -> None:
    expect(page.locator("#trials .pager span")).to_have_text("1–25 of 100,000 trials")
    page.fill("#trials-search", "t19999")
    expect(page.locator("#trials tbody tr")).to_have_count(5)
    assert page.locator("*").count() < 3000


def main() -> None:
    events: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=sys.argv[1], args=QUIET).new_page()
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("request", lambda request: events.append(request.url.split("#")[0]))
        for use in [report, compare, hostile, large]:
            address = Path(sys.argv[2], f"{use.__name__}.html").resolve().as_uri()
            page.goto(address)
            use(page)
            assert set(events) == {address}, events
            events.clear()


if __name__ == "__main__":
    main()
