"""Opens a report in headless Chromium, and works its controls as a reader would.

As a program, it saves one chart: browser.py PAGE.html TITLE OUT.svg
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def on_path(program: str) -> str:
    return shutil.which(program) or sys.exit(f"This needs {program} on the PATH.")


class Browser:
    def __init__(self, downloads: Path) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = on_path("chromium")
        # Chromium refuses to start its sandbox as root.
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(on_path("chromedriver")), options=options)
        self.waiting = WebDriverWait(self.driver, 60, poll_frequency=0.02)
        self.downloads = downloads
        self.resize(1200)

    def resize(self, width: int, height: int = 900) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def open(self, page: Path) -> None:
        self.driver.get(page.resolve().as_uri())
        self.settle()

    def settle(self) -> None:
        """Waits until all charts are drawn."""
        is_drawn = "return document.body.ariaBusy !== 'true'"
        self.waiting.until(lambda driver: driver.execute_script(is_drawn))

    def choose(self, menu: str, option: str) -> None:
        Select(self.driver.find_element(By.NAME, menu)).select_by_visible_text(option)
        self.settle()

    def figure(self, title: str) -> WebElement:
        return self.driver.find_element(By.XPATH, f'//figure[div/h3="{title}"]')

    def press(self, title: str, label: str) -> None:
        button = self.figure(title).find_element(By.XPATH, f'.//button[.="{label}"]')
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()

    def save(self, title: str, kind: str) -> str:
        """What the figure's button Save SVG or Save CSV gives."""
        self.press(title, f"Save {kind}")
        file = self.waiting.until(lambda _: next(self.downloads.glob(f"*.{kind.lower()}"), None))
        self.waiting.until(lambda _: file.stat().st_size > 0)
        text = file.read_text()
        file.unlink()
        return text

    def complaints(self) -> list[str]:
        """Console errors and warnings, and requests to a network, since the last call."""
        console = [entry["message"] for entry in self.driver.get_log("browser")]
        events = (json.loads(entry["message"]) for entry in self.driver.get_log("performance"))
        addresses = [
            event["message"]["params"]["request"]["url"]
            for event in events
            if event["message"]["method"] == "Network.requestWillBeSent"
        ]
        local = ("file:", "data:", "blob:", "chrome:")
        return console + [address for address in addresses if not address.startswith(local)]


@contextmanager
def chromium() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory() as downloads:
        browser = Browser(Path(downloads))
        try:
            yield browser
        finally:
            browser.driver.quit()


if __name__ == "__main__":
    page, title, out = sys.argv[1:]
    with chromium() as reader:
        reader.open(Path(page))
        Path(out).write_text(reader.save(title, "SVG") + "\n")
