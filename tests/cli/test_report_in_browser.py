import shutil
from pathlib import Path

import pytest
from conftest import saltus, train
from playwright.sync_api import sync_playwright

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
