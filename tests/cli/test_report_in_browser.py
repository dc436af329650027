import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from conftest import saltus, train
from playwright.sync_api import sync_playwright

import saltus as package

# Whether each canvas has pixels in the colour of the first run's line.
DRAWN = """() => [...document.querySelectorAll("canvas")].map((canvas) => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, i) => i % 4 == 0 && red < 110 && data[i + 2] > 200 && data[i + 3] > 100);
})"""


@pytest.fixture
def show():
    """Opens a report, and afterwards checks that it logged and fetched nothing."""
    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(*folders, width=1280):
            saltus("report", *folders, "--out", "page.html")
            address = Path("page.html").resolve().as_uri()
            page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
            page.on(
                "console", lambda message: "Canvas2D" in message.text or events.append(message.text)
            )
            page.on("pageerror", events.append)
            page.on("request", lambda request: request.url == address or events.append(request.url))
            page.goto(address)
            return page

        yield open_page
    assert events == []


def test_charts_are_drawn_on_every_axis_and_names_stay_text(show):
    hostile = "a</script><b>"
    train(
        "pendulum", f"{hostile}", "stop.generations=30", "optimizer.parameter[0].name=*", "seed=1"
    )
    train("pendulum", "other/script><b>", "stop.generations=20", "seed=2", "open_es.sigma=0.2")
    config = Path("other/script><b>/config.txtpb")
    config.write_text(config.read_text() + 'start_weights: "/<!--</script><b>"')
    page = show(hostile, "other/script><b>")
    assert page.locator("#runs label").all_inner_texts() == [hostile, "other/script><b>"]
    assert page.locator("b").count() == 0
    fields = page.locator("#differences td:first-child").all_inner_texts()
    assert sorted(fields) == [
        "open_es.sigma",
        "optimizer.parameter[0].name",
        "seed",
        "start_weights",
        "stop.generations",
    ]
    assert "<!--</script><b>" in page.inner_text("#differences")
    for axis in ("Evaluations", "Steps", "Time", "Generations"):
        page.get_by_role("button", name=axis).click()
        assert page.evaluate(DRAWN)[:4] == [True] * 4
        page.locator("canvas").first.hover()
    page.locator("#runs input").first.uncheck()
    assert page.evaluate(DRAWN) == [False] * 5


@pytest.mark.parametrize(
    ("name", "generations", "titles"),
    [
        ("sphere", 1000, ["Training", "σ", "Throughput", "Failures"]),  # noqa: RUF001
        ("clinics", 30, ["Training", "Test", "Throughput", "Failures"]),
        ("cartpole", 0, ["Training", "Throughput", "Failures"]),
    ],
)
def test_each_kind_of_run_fits_a_phone(show, name, generations, titles):
    train(name, "run", f"stop.generations={generations}")
    page = show("run", width=360)
    assert page.locator(".charts h2").all_inner_texts() == titles
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(DRAWN)[0] == (generations > 0)


def test_each_variable_gets_a_chart_under_its_own_name(show):
    Path("c.txtpb").write_text("""task { function {} } stop { generations: 40 }
        variable { name: "<b>,=1" lower: 0.01 upper: 10 log: true }
        variable { name: "kind" choice: ["</script><b>", "other"] start: "other" }""")
    saltus("train", "c.txtpb", "--out", "run")
    page = show("run", width=360)
    titles = page.locator("#variables h2").all_inner_texts()
    assert titles[0].startswith("<b>,=1 = 0.01") and titles[1] == "kind = </script><b>"
    assert page.locator("b").count() == 0
    assert page.evaluate(DRAWN)[:3] == [True] * 3


def test_the_supply_demo_shows_its_best_feasible_result_at_the_top(show):
    result = train("supply", "run", "stop.evaluations=600")
    page = show("run", width=360)
    top = page.locator("main > :not(:empty)").first.inner_text()
    assert top.startswith("Best result") and f"ripple = {result['best_fitness']:.6g}" in top
    assert "meets every constraint" in top and result["best"]["inductor"] in top
    for output in ("peak", "settled", "ripple"):
        page.get_by_role("button", name=output).click()
        assert f"Which variables mattered for {output}" in page.inner_text("#progress")
        assert page.locator("#scatter canvas").count() == 6 and all(page.evaluate(DRAWN)[:4])
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_hundred_thousand_evaluations_open_and_their_names_stay_text(show):
    def f(p):
        if p["x"] > 0.9:
            raise ValueError("<b>too far</b>")
        return {"<b>": p["x"] ** 2 + len(p["kind"]), "=1+1": p["x"]}

    config = """objective { name: "<b>" } constraint { name: "=1+1" lower: 2 }
        variable { name: "x" lower: -1 upper: 1 } variable { name: "kind" choice: ["=1+1", "<b>"] }
        open_es { sigma: 0.3 } population: 1000 stop { evaluations: 100000 }"""
    package.minimize(f, config=config, out="run", catch=ValueError)
    page = show("run")
    assert Path("page.html").stat().st_size < 1_000_000
    assert page.locator("b").count() == 0
    top = page.inner_text("#answers")
    assert top.startswith("No feasible result") and '"=1+1" is 0.9 but must be at least 2' in top
    assert page.locator("#outputs button").all_inner_texts() == ["<b>", "=1+1"]
    assert "ValueError: <b>too far</b>" in page.inner_text("#causes")


def point_at(page, x, y):
    """Moves the mouse to these values on the first chart, and returns what the page then shows."""
    canvas = page.locator("#members canvas").first
    pixel = """(canvas, [x, y]) => {
        const {scales} = Chart.getChart(canvas);
        return {x: scales.x.getPixelForValue(x), y: scales.y.getPixelForValue(y)};
    }"""
    canvas.hover(position=canvas.evaluate(pixel, [float(x), float(y)]))
    return page.inner_text("#member").split() if page.is_visible("#member") else None


def tuned(f, outputs, generations):
    config = """variable { name: "<b>" lower: 0 upper: 1 } variable { name: "y" lower: 0 upper: 1 }
        variable { name: "kind" choice: ["</script>", "other"] }"""
    config += f"{outputs} stop {{ generations: {generations} }}"
    return package.minimize(lambda p: f(p["<b>"], p["y"]), config=config, out="run")


def shows(words, rows, member):
    wanted = {name: f"{column[member]:.6g}" for name, column in rows.outputs.items()}
    wanted |= {"<b>": f"{rows.points['<b>'][member]:.6g}", "kind": rows.points["kind"][member]}
    return wanted.items() | {("Member", str(member))} <= set(pairwise(words))


def test_pointing_at_a_front_shows_a_member(show):
    outputs = "objective { name: 'a' } objective { name: '<i>' } max_front: 12"
    front = tuned(lambda x, y: (x, 1 + y - x * x), outputs, 30).front
    page = show("run")
    assert page.evaluate(DRAWN)[0] and "12 members" in page.inner_text("#members")
    for member in (3, 7):
        assert shows(
            point_at(page, *(one[member] for one in front.outputs.values())), front, member
        )
    assert point_at(page, 0.1, 0.2) is None and page.locator("b, i").count() == 0
    assert page.locator(".charts h2").first.inner_text() == "Hypervolume"


def test_three_objectives_get_parallel_coordinates(show):
    outputs = (
        "objective { name: 'a' } objective { name: 'b' } objective { name: 'c' } max_front: 10"
    )
    front = tuned(lambda x, y: (x, y, 3 - x - 2 * y), outputs, 5).front
    page = show("run", width=360)
    last = front.outputs["c"]
    member = int(last.argsort()[4])
    # The top of an axis is its best value.
    assert shows(point_at(page, 2, (last.max() - last[member]) / np.ptp(last)), front, member)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_archive_is_a_heat_map_of_any_two_descriptors(show):
    outputs = """descriptor { name: 'u' lower: 0 upper: 2 cells: 8 }
        descriptor { name: 'v' lower: 0 upper: 1 cells: 4 }
        descriptor { name: 'w' lower: 0 upper: 1 cells: 1 }"""
    archive = tuned(lambda x, y: (1 + x + y, x, y, 0.5), outputs, 30).archive
    page = show("run")
    assert shows(point_at(page, 0.6, 0.3), archive, list(archive.cells).index(2 * 4 + 1))
    assert point_at(page, 1.6, 0.3) is None
    colours = """(canvas) => [[0.1, 0.1], [0.9, 0.9], [1.63, 0.33]].map(([x, y]) => {
        const {scales, ctx} = Chart.getChart(canvas);
        const at = [scales.x.getPixelForValue(x), scales.y.getPixelForValue(y)];
        return [...ctx.getImageData(...at, 1, 1).data];
    })"""
    best, poor, empty = page.locator("#members canvas").evaluate(colours)
    assert best == [253, 231, 37, 255] and poor[1] < 90 and poor[3] == 255 and empty[3] < 255
    page.locator("#members select").last.select_option("w")
    assert shows(point_at(page, 0.6, 0.9), archive, list(archive.cells).index(2 * 4))
