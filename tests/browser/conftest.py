import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=20_000)


@contextmanager
def running(*command, path=""):
    """A server started with `--port`, as its address and its process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen([sys.executable, "-m", *command, "--port", str(port)], cwd=ROOT)
    url = f"http://localhost:{port}/{path}"
    try:
        while process.poll() is None:
            try:
                urllib.request.urlopen(url).close()
                break
            except OSError:
                time.sleep(0.2)
        assert process.poll() is None, "the server did not start"
        yield url, process
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def start_server():
    return running


@pytest.fixture(scope="session")
def server():
    """The address of `mpt serve`."""
    with running("mpt_explorer", "serve") as (url, _):
        yield url


@pytest.fixture(scope="session")
def browser(chromium):
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. A console error or a request to another host fails the test."""
    contexts, faults = [], []

    def check_host(request):
        if urlsplit(request.url).hostname not in (None, "localhost", "127.0.0.1"):
            faults.append(f"asked for {request.url}")

    def visit(url, size=(1280, 800), wait_for=".mpt", **options):
        contexts.append(
            browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        )
        page = contexts[-1].new_page()
        page.faults = faults
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", check_host)
        page.goto(url)
        if wait_for:
            page.wait_for_selector(wait_for)
        return page

    yield visit
    seen = list(faults)
    for context in contexts:
        context.close()
    assert seen == []


@pytest.fixture(scope="session")
def violations():
    """What axe-core finds wrong with a page."""

    def violations(page):
        found = Axe().run(page).response["violations"]
        return [(v["id"], node["html"][:200]) for v in found for node in v["nodes"]]

    return violations
