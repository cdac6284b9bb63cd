"""The live page in Chromium: how soon it draws, and what it costs the browser and the daemon."""

import shutil
import time
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from benchmarks.processes import GESTURED, Served
from benchmarks.scenes import Scenes
from benchmarks.table import Row

if TYPE_CHECKING:
    from playwright.sync_api import BrowserContext

WATCH_S = 4.0
IS_DRAWN = "() => document.getElementById('surface').getContext('2d').getImageData(0, 0, 1, 1).data[3]"


def page_rows(scenes: Scenes) -> Iterator[Row]:
    if not (chromium := shutil.which("chromium")) or not find_spec("playwright"):
        yield Row("The live page", "not measured: it needs Chromium and Playwright")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        for name in ("hand", "busy"):
            command = (*GESTURED, "serve", "--replay", scenes.path(name), "--loop", "--wait-for-subscriber")
            with Served(*command) as daemon, browser.new_context() as context:
                measure = f"The page, {name} scene: first frame; the tab's main thread; the daemon"
                yield Row(measure, _watch(context, daemon))


def _watch(context: BrowserContext, daemon: Served) -> str:
    page = context.new_page()
    tools = context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks_s() -> tuple[float, float, float]:
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        return time.monotonic(), metrics["TaskDuration"], daemon.cpu_s

    start_s = time.monotonic()
    page.goto(f"http://127.0.0.1:{daemon.port}/")
    page.wait_for_function(IS_DRAWN)
    before = clocks_s()
    page.wait_for_timeout(1000 * WATCH_S)
    wall_s, tab_s, daemon_s = (now - then for now, then in zip(clocks_s(), before, strict=True))
    return f"{before[0] - start_s:.2g} s; {tab_s / wall_s:.0%} and {daemon_s / wall_s:.0%} of a core"
