import json
from pathlib import Path

import pytest

from gestured.assets import DEMO_RECORDING
from gestured.tools.labels import labels_path, read_labels

expect = pytest.importorskip("playwright.sync_api").expect

COLOURS = """(canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
}"""


@pytest.fixture(scope="module")
def busy(busy_service, tmp_path_factory):
    with busy_service("--trials", tmp_path_factory.mktemp("trials")) as daemon:
        yield daemon


def test_the_live_view_shows_the_picture_scores_gestures_and_timings(page, busy):
    page.goto(busy.url)
    expect(page.locator("#source")).to_contain_text(f"streaming playing {DEMO_RECORDING.name}")
    made = {label.gesture.replace("_", " ") for label in read_labels(labels_path(DEMO_RECORDING))}
    assert page.locator("#recent b").first.inner_text().lower() in made
    expect(page.locator("#box")).to_be_visible()
    for canvas in ("#surface", "#crop", "#chart"):
        while page.locator(canvas).evaluate(COLOURS) < 20:
            pass
    expect(page.locator("#stages li")).to_have_count(5)
    expect(page.locator("#guide li")).to_have_count(page.locator("#legend span").count() - 1)
    expect(page.locator("#guide button")).to_have_count(0)


def test_a_hidden_or_paused_page_leaves_the_daemon_alone(page, quiet):
    hide = """(hidden) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.goto(quiet.url)
    quiet.await_clients(2)
    page.evaluate(hide, True)
    quiet.await_clients(0)
    page.evaluate(hide, False)
    quiet.await_clients(2)
    page.get_by_role("button", name="Pause").click()
    quiet.await_clients(0)
    expect(page.locator("#state")).to_have_text("paused")


def test_it_works_by_keyboard_with_a_token_and_keeps_the_picture_private(page, quiet_service, monkeypatch):
    monkeypatch.setenv("GESTURED_TOKEN", token := "a-token-for-these-tests")
    with quiet_service("--no-preview") as daemon:
        page.goto(f"{daemon.url}/?token={token}")
        expect(page.locator("#private")).to_be_visible()
        names = page.locator("#guide h3").all_inner_texts()
        for key in ["Tab"] * 4 + ["Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#recent b")).to_have_text(names[:1])
        page.keyboard.press("2")
        expect(page.locator("#recent b")).to_have_text([names[1], names[0]])
        expect(page.locator("#recent .tag")).to_have_text(["injected"] * 2)
        daemon.process.terminate()
        expect(page.locator("#state")).to_have_text("offline")


def test_both_views_fit_a_phone_and_trials_are_off_unless_asked_for(page, quiet):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(quiet.url)
    for view, last in (("Live", "#guide button"), ("Trial", "#trials-off")):
        page.get_by_role("link", name=view).click()
        expect(page.locator(last).last).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("#start")).to_be_disabled()


def test_a_trial_prompts_without_feedback_and_shows_what_score_finds(page, busy, run_gestured):
    page.goto(f"{busy.url}/#trial")
    expect(page.locator("#choices input").first).to_be_checked()
    wearer = "../<b>Zoë</b>"
    for name, value in {"repeats": "1", "limit_s": "1", "rest_s": "1", "wearer": wearer}.items():
        page.fill(f"[name={name}]", value)
    page.keyboard.press("Enter")
    expect(page.locator("#live-view")).to_be_hidden()
    count = page.locator("#choices input").count()
    expect(page.locator("#outcome")).to_have_text(f"{count} of {count} prompts")
    path = Path(page.locator("#file").inner_text())
    assert path.parent.name == "b-Zoë-b"
    assert json.loads(path.with_suffix(".trial.json").read_bytes())["wearer"] == wearer
    scored = json.loads(run_gestured("score", "--json", path.parents[1]).stdout)["gestures"]
    rows = [row.split("\t") for row in page.locator("#figures tr").all_inner_texts()]
    assert {row[0].lower().replace(" ", "_"): list(map(int, row[4:])) for row in rows} == {
        name: [counts["tp"], counts["fp"], counts["fn"]] for name, counts in scored.items()
    }
