"""Uses pages as a reader would, at a desk and on a phone: browser.py CHROMIUM NAME...

Each NAME is a function here, and NAME.html in the current folder is its page. pages.rs makes them.
"""

import os
import re
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright
from reader import DESKTOP, PHONE, go_to, is_desktop, look, paste, stays_text

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def evaluation(page: Page) -> None:
    expect(page.locator(".lead")).to_contain_text("Passed 14 of 21 trials on 7 tasks")
    expect(page.locator(".lead")).to_contain_text("bootstrap by task")
    expect(page.locator(".span", has_text="weakest")).to_contain_text("unseen")
    expect(page.locator("#results .spans")).to_be_in_viewport()
    assert not re.search("[0-9a-f]{64}", page.locator("main").inner_text())
    for count in ["was cut off", "was a refusal", "held no answer"]:
        expect(page.locator("#failures tr", has_text=count).first).to_contain_text("1 / 21")
    why = page.locator("#trials .why", has_text="quoting ticket 7731")
    assert why.evaluate("(why) => why.parentNode.scrollWidth <= why.parentNode.clientWidth")
    assert len(paste(page, page.locator("#reproduction .command"))) == 3
    calls(page)
    replies(page)
    for words, found in [("sums/add #2", 1), ("864000 is wrong", 3), ("REFUSED", 1)]:
        page.fill("#trials-search", words)
        expect(page.locator("#trials tbody tr")).to_have_count(found)
    for fragment, said in [
        ("task=repair&trial=9", "The task repair has no trial 9"),
        ("task=gone&trial=1", "no task named gone"),
        ("trial-3", "gives a position"),
    ]:
        go_to(page, fragment)
        expect(page.locator("dialog")).to_contain_text(said)


def calls(page: Page) -> None:
    page.locator("#grid tr", has_text="repair").locator("a.mark").nth(1).click()
    assert page.url.endswith("#task=repair&trial=2")
    page.reload()
    expect(page.locator("#trial-title")).to_have_text("repair #2")
    expect(page.locator("dialog .call b")).to_have_text(["files_read", "files_read", "files_edit"])
    expect(page.locator("dialog .flag.fail")).to_contain_text("/hidden/mean.py")
    page.locator("dialog .call summary").last.click()
    look(page, "calls")
    edit, _episode, _check = paste(page, page.locator("dialog .command:visible"))
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    page.fill("#trials-search", edit[-64:-50])
    expect(page.locator("#trials tbody tr", has_text="repair #2")).to_have_count(1)
    expect(page.locator("#trials tbody tr", has_text="sums")).to_have_count(0)


def replies(page: Page) -> None:
    go_to(page, "task=sums/multiply&trial=1")
    reply = page.locator("dialog .reply")
    expect(reply).to_contain_text(r"So the product is \boxed{864000}.")
    expect(reply).to_be_in_viewport(ratio=1)
    expect(page.locator("dialog")).not_to_contain_text("no run")
    look(page, "long-reply")
    go_to(page, "task=sums/divide&trial=3")
    expect(reply).to_have_text("The reply is empty.")
    go_to(page, "task=sums/square&trial=1")
    expect(page.locator("dialog")).to_contain_text("It was cut off here")
    look(page, "cut-off")
    page.click("#trial-close")


def comparison(page: Page) -> None:
    changed = page.locator("#where .span .value b")
    expect(changed).to_have_text(["-100.0", "-66.7", "+33.3", "+33.3", "+66.7"])
    expect(page.locator("#grid tbody tr").first).to_contain_text("repair")
    expect(page.locator("#grid tbody tr").first.locator("a.mark")).to_have_count(6)
    page.select_option("#trials-filter", label="Only one side passed (9)")
    page.locator("#trials tbody a").first.click()
    expect(page.locator("dialog .verdict b")).to_have_text(["A: before", "B: after"])
    expect(page.locator("dialog .flag.odd")).to_have_text(["The traces first differ here"] * 2)
    look(page, "pair")
    visited = set()
    for place in range(1, 10):
        expect(page.locator("#trial-place")).to_have_text(f"{place} of 9")
        expect(page.locator("dialog .verdict .pill.pass")).to_have_count(1)
        visited.add(page.locator("#trial-title").inner_text())
        page.keyboard.press("ArrowRight")
    assert len(visited) == 9
    expect(page.locator("#trial-next")).to_be_disabled()


def received(page: Page) -> None:
    go_to(page, "task=repair&trial=1")
    expect(page.locator("dialog")).to_contain_text("The bundle came without")
    [episode] = paste(page, page.locator("dialog .command:visible"))
    assert episode.startswith(r"fumehood import 'it'\''s.fume' && fumehood replay ")


def cases(page: Page) -> None:
    go_to(page, "task=open&trial=1")
    expect(page.locator("dialog .case pre")).to_have_text(["double(3)", "it returned 9"])
    look(page, "case")
    paste(page, page.locator("dialog .case .command"))
    go_to(page, "task=closed&trial=1")
    expect(page.locator("dialog .case")).to_have_count(0)
    expect(page.locator("dialog")).to_contain_text("This task hides its answers or cases")


def made_up(page: Page) -> None:
    expect(page.locator("#grid tbody tr")).to_have_count(20)
    page.locator("#grid").get_by_role("button", name="Next").click()
    expect(page.locator("#grid .pager span")).to_have_text("21–30 of 30 tasks")
    page.fill("#grid-search", "CAPSID-28")
    page.locator("#grid a.mark.pass").first.click()
    milestone = page.locator("dialog .trace .flag.pass").first
    expect(milestone).to_have_text("Milestone reached: structure read")
    page.click("#trial-close")
    example = page.locator("#failures a").first
    example.click()
    expect(page.locator("#trial-title")).to_have_text(example.inner_text())
    page.click("#trial-close")
    page.fill("#trials-search", "judge-b tie")
    assert 0 < page.locator("#trials tbody tr").count() < 20
    page.fill("#trials-search", "")
    if is_desktop(page):
        page.get_by_role("button", name="Tokens").click()
        cells = page.locator("#trials tbody td:nth-child(4)").all_inner_texts()
        tokens = [int(cell.replace(",", "")) for cell in cells]
        assert len(tokens) == 20 and tokens == sorted(tokens, reverse=True)


def hostile(page: Page) -> None:
    page.locator("#trials tbody a").first.click()
    for part in ["#results", "#failures", "#grid", "#trials", "#trial-title", "dialog .trace"]:
        expect(page.locator(part)).to_contain_text(os.environ["HOSTILE"][:20])
    stays_text(page)


def large(page: Page) -> None:
    expect(page.locator("#trials .pager span")).to_have_text("1–20 of 100,000 trials")
    page.fill("#trials-search", "t19999")
    expect(page.locator("#trials tbody tr")).to_have_count(5)
    page.locator("#trials tbody a").last.click()
    assert page.url.endswith("#task=t19999&place=5")
    assert page.locator("*").count() < 3000


def run(page: Page) -> None:
    notes = page.locator(".change", has_text="/d/notes.txt")
    expect(notes.locator(".removed code")).to_have_text("-two")
    expect(notes.locator(".added code").first).to_contain_text(os.environ["HOSTILE"][:20])
    expect(page.locator(".change", has_text="/d/old.txt")).to_contain_text("removed, +0 −1")
    expect(page.locator(".body .plain")).to_contain_text("/d/read.txt")
    expect(page.locator("#denials")).to_contain_text("/etc/passwd")
    stays_text(page)
    paste(page, page.locator(".command"))


def bundle(page: Page) -> None:
    expect(page.locator(".depth1").first).to_be_visible()
    times = [time[:8] for time in page.locator(".time").all_inner_texts()]
    assert times == sorted(times) and times[0] < times[-1]
    page.locator("#denials a").first.click()
    expect(page.locator(".call[open] .hint").first).to_be_in_viewport()
    paste(page, page.locator(".call[open] .command"))
    go_to(page, "run=0123456789")
    expect(page.locator("#timeline-missing")).to_have_text("This page has no run 0123456789.")


def workspace(page: Page) -> None:
    expect(page.locator(".lead")).to_have_text("2 calls, which all ended well.")
    expect(page.locator(".diff .added")).to_contain_text("+changed")
    paste(page, page.locator("#replay .command"))
    page.select_option("#timeline-filter", label="Changed something (1)")
    expect(page.locator(".timeline > li")).to_have_count(1)


def main() -> None:
    events: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=sys.argv[1], args=QUIET)
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("request", lambda request: events.append(request.url.split("#")[0]))
        for width in [DESKTOP, PHONE]:
            page.set_viewport_size({"width": width, "height": 800})
            for name in sys.argv[2:]:
                address = Path(f"{name}.html").resolve().as_uri()
                page.goto(address)
                assert set(events) == {address}, events
                look(page, name)
                globals()[name](page)
                assert set(events) == {address}, events
                events.clear()


if __name__ == "__main__":
    main()
