"""What the browser tests do on any page."""

import os
import subprocess
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

DESKTOP = 1280
PHONE = 390


def is_desktop(page: Page) -> bool:
    return bool(page.evaluate("innerWidth") == DESKTOP)


def look(page: Page, name: str) -> None:
    """Checks that nothing is off to the side. Saves a picture if SCREENSHOTS names a folder."""
    beyond = page.evaluate(
        """() => [...document.querySelectorAll("svg, .mark, .tiles div, .command, .pill, .diff")]
            .filter((one) => one.checkVisibility() && !one.closest(".fold .scroll"))
            .filter((one) => one.getBoundingClientRect().right > innerWidth)
            .map((one) => one.outerHTML)"""
    )
    assert not beyond, beyond[0]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        path = Path(folder, f"{name}-{page.evaluate('innerWidth')}.png")
        page.screenshot(path=path, full_page=page.locator("dialog[open]").count() == 0)


def paste(page: Page, commands: Locator) -> list[str]:
    """Copies each command by its button, and runs it in a shell. Once, at one width, is enough."""
    expect(commands.first).to_be_visible()
    pasted = []
    for command in commands.all():
        command.get_by_role("button").click()
        expect(command.get_by_role("button")).to_have_text("Copied")
        pasted.append(page.evaluate("navigator.clipboard.readText()"))
        if is_desktop(page):
            done = subprocess.run(["sh", "-c", pasted[-1]], capture_output=True, check=False)
            assert done.returncode == 0, (pasted[-1], done.stderr)
    return pasted


def go_to(page: Page, fragment: str) -> None:
    page.evaluate("(fragment) => { location.hash = fragment; }", fragment)


def stays_text(page: Page) -> None:
    assert page.locator("img, iframe, [onerror]").count() == 0
    assert page.locator("script").count() == 2
    assert not {"\x1b", "\u202e"} & set(page.locator("main").text_content() or "\x1b")
