"""Makes reports, and reads what they hold and show."""

import json
import re

import pandas as pd
from selenium.webdriver.common.by import By
from support import gridwalk


def page_of(*files, people=False, **how):
    page = files[0].with_suffix(".people.html" if people else ".html")
    gridwalk("report", *files, "--out", page, *(["--people"] if people else []), **how)
    return page


def data_text(page):
    """All that a page holds of a run: the rest is the same in every page."""
    return re.search(r'<script id="data" [^>]*>(.*?)</script>', page.read_text(), re.S)[1]


def run_in(page):
    return json.loads(data_text(page))["runs"][0]


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
    return browser.driver.execute_script(script, selector)


def shown_table(browser, title):
    script = """return [...arguments[0].querySelectorAll("tr")]
        .map((row) => [...row.cells].map((cell) => cell.textContent))"""
    header, *rows = browser.driver.execute_script(script, browser.figure(title))
    return pd.DataFrame(rows, columns=header)


def chart_in(browser, title):
    return browser.figure(title).find_element(By.CLASS_NAME, "chart")


def traces(browser, title):
    """By name, the traces that Plotly has drawn."""
    drawn = browser.driver.execute_script("return arguments[0].data", chart_in(browser, title))
    return {trace["name"]: trace for trace in drawn}


def set_filter(browser, words):
    box = browser.figure("Trials").find_element(By.TAG_NAME, "input")
    box.clear()
    box.send_keys(words)


def markdown_tables(text):
    tables = re.findall(r"(?:^\|.*\n)+", text, re.M)
    grids = [
        [line[2:-2].replace(r"\*", "*").split(" | ") for line in one.splitlines()] for one in tables
    ]
    return [pd.DataFrame(grid[2:], columns=grid[0]) for grid in grids]
