"""How quickly the explorers load and follow a slider: `python -m benchmarks.explorer`."""

import shutil
import sys
import time
from statistics import median
from typing import Any

import panel as pn
from playwright.sync_api import Browser, Page, sync_playwright

import mpt_core as mpt
from benchmarks.serving import serving
from mpt_core.expr import evaluate_all, names
from mpt_core.model.replicate import replicate
from mpt_explorer.links import model_query
from mpt_explorer.pages.span import span_scene

MOVES = 240

# One move a frame, as a drag gives; with no slider, the browser's idle rate.
_FRAMES = """async ([slider, moves]) => {
    const frame = () => new Promise(requestAnimationFrame), began = await frame();
    let ended;
    for (let move = 0; move < moves; move++) {
        if (slider) {
            const share = 0.5 + 0.45 * Math.sin(move / 5);
            slider.value = +slider.min + share * (slider.max - slider.min);
            slider.dispatchEvent(new Event("input"));
        }
        ended = await frame();
    }
    return (1000 * moves) / (ended - began);
}"""

# From a new slider value until the last of the curves has new data.
_LATENCY = """async (slider) => {
    const models = [...Bokeh.documents[0].all_models], times = [];
    const source = models.findLast(({ type, data }) => type == "ColumnDataSource" && "m3" in data);
    let arrived;
    source.properties.data.change.connect(() => arrived?.());
    for (let move = 0; move < 60; move++) {
        await new Promise((rested) => setTimeout(rested, 100));
        const began = performance.now(), done = new Promise((resolve) => (arrived = resolve));
        if (slider) (slider.value = move / 20 + 0.1), slider.dispatchEvent(new Event("input"));
        else models.find((model) => model.type == "Slider").value = 0.2 + move / 100;
        await done;
        times.push(performance.now() - began);
    }
    return times;
}"""


def through_python() -> pn.Column:
    """The span explorer's figures, with the same columns computed in a Python callback."""
    scene = span_scene()
    program, expressions = scene.program(), list(scene._program.positions)
    values = scene.variables | {key: setting.start for key, setting in scene.settings.items()}
    models = {model.id: model for figure in scene.figures for model in figure.references()}
    sources = {
        models[bound["id"]]: {name: expressions[node] for name, node in bound["nodes"].items()}
        for bound in program["models"]
        if bound["columns"]
    }
    moving = {
        source: columns for source, columns in sources.items() if "Pi" in names(*columns.values())
    }

    def update(Pi: float) -> None:
        wanted = [column for columns in moving.values() for column in columns.values()]
        results = iter(evaluate_all(wanted, values | {"Pi": Pi}))
        with pn.io.hold():
            for source, columns in moving.items():
                source.data = {name: next(results).tolist() for name in columns}

    for source in sources:
        source.syncable = True
    update(0.5)
    slider = pn.widgets.FloatSlider(start=0.01, end=0.99, step=0.01, value=0.5)
    slider.param.watch(lambda event: update(event.new), "value")
    return pn.Column(slider, *scene.figures, height=700, width=600)


def opened(browser: Browser, url: str) -> tuple[Page, float]:
    """A page in a browser with an empty cache, and the seconds until its figures are drawn."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    began = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function(
        """() => window.Bokeh?.index && [...Bokeh.index.all_views()]
            .some((view) => view.model.type == "Figure" && view._render_count > 0)"""
    )
    return page, time.perf_counter() - began


def dragged(page: Page, label: str) -> tuple[float, float]:
    """The frame rate as a share of the idle one, and the milliseconds of script a move."""
    session: Any = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def script_seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(m["value"] for m in metrics if m["name"] == "ScriptDuration"))

    page.wait_for_timeout(1000)
    idle, before = page.evaluate(_FRAMES, [None, 60]), script_seconds()
    slider = page.get_by_role("slider", name=label).first.element_handle()
    rate = page.evaluate(_FRAMES, [slider, MOVES])
    return rate / idle, 1000 * (script_seconds() - before) / MOVES


def large_model() -> mpt.Model:
    """Who said what, over twenty conditions: 180 parameters, 60 trees and 480 branches."""
    return replicate(mpt.catalog.model("who_said_what"), [str(number) for number in range(20)])


def main() -> None:
    """Print the tables."""
    pages = [
        ("span explorer", "", "Pi"),
        ("span explorer, /embed", "embed", "n_npl"),
        ("span explorer, 10,000 trials", "?trials=10000&order=binding", "Pb"),
        ("Who said what?", "?model=who_said_what", "a,"),
        ("the same over 20 conditions, /embed", f"embed?{model_query(large_model())}", "D_A"),
    ]
    with serving("mpt_explorer", "serve") as (url, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("| page | usable after | frame rate, of idle | script a move |\n|---|---|---|---|")
        for name, query, label in pages:
            waits = []
            for _ in range(3):
                page, wait = opened(browser, url + query)
                waits.append(wait)
                if len(waits) == 3:
                    share, script = dragged(page, label)
                page.close()
            print(f"| {name} | {median(waits):.2f} s | {share:.0%} | {script:.1f} ms |", flush=True)

        page, _ = opened(browser, url)
        ours = median(page.evaluate(_LATENCY, page.get_by_role("slider").first.element_handle()))
        page.close()
        with serving("benchmarks.explorer") as (other, _):
            theirs = median(opened(browser, other)[0].evaluate(_LATENCY, None))
        print(
            f"\nFrom input to new data: {ours:.1f} ms in the page, {theirs:.1f} ms through a "
            f"Python callback ({theirs / ours:.0f} times as long)."
        )


if __name__ == "__main__":
    if "--port" in sys.argv:
        pn.serve(
            through_python, port=int(sys.argv[-1]), address="127.0.0.1", show=False, verbose=False
        )
    else:
        main()
