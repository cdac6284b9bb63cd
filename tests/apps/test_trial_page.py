"""Trials, in a browser."""

import json
import signal
from pathlib import Path

import pytest

from gestured.tools.labels import labels_path, read_labels

expect = pytest.importorskip("playwright.sync_api").expect

QUICK = {"repeats": "1", "limit_s": "1", "rest_s": "1", "idle_s": "0", "wearer": "ann"}
NOTE_PROMPTS = """() => {
    window.prompts = [];
    const note = () => document.querySelector("#cue-art svg") && prompts.push(cue.textContent);
    new MutationObserver(note).observe(cue, { childList: true });
}"""


@pytest.fixture(scope="module")
def busy(busy_service, tmp_path_factory):
    with busy_service("--trials", tmp_path_factory.mktemp("trials")) as daemon:
        yield daemon


def open_form(page, daemon, **fields):
    page.goto(f"{daemon.url}/#trial")
    expect(page.locator("#choices input").first).to_be_checked()
    page.evaluate(NOTE_PROMPTS)
    for name, value in (QUICK | fields).items():
        page.fill(f"[name={name}]", value)


def begin(page, daemon, prompts=0, **fields):
    open_form(page, daemon, **fields)
    page.click("#start")
    while page.evaluate("prompts.length") < prompts:
        page.wait_for_timeout(20)


def saved(page):
    expect(page.locator("#file")).to_be_visible()
    path = Path(page.locator("#file").inner_text())
    labelled = [label.gesture.replace("_", " ").capitalize() for label in read_labels(labels_path(path))]
    return path, labelled, json.loads(path.with_suffix(".trial.json").read_bytes())


def test_a_trial_prompts_without_feedback_and_shows_what_score_finds(page, busy, run_gestured):
    wearer = "../<b>Zoë</b>"
    begin(page, busy, wearer=wearer, idle_s="8")
    expect(page.locator("#live-view")).to_be_hidden()
    path, labelled, notes = saved(page)
    count = page.locator("#choices input").count()
    expect(page.locator("#outcome")).to_have_text(f"{count} of {count} prompts")
    expect(page.locator("#idle-result")).to_contain_text("s of the idle part")
    assert labelled == page.evaluate("prompts")
    assert (path.parent.name, notes["wearer"], notes["interruption"]) == ("b-Zoë-b", wearer, None)
    scored = json.loads(run_gestured("score", "--json", path.parent).stdout)["gestures"]
    rows = [row.split("\t") for row in page.locator("#figures tr").all_inner_texts()]
    assert {row[0].lower().replace(" ", "_"): list(map(int, row[4:])) for row in rows} == {
        name: [counts["tp"], counts["fp"], counts["fn"]] for name, counts in scored.items()
    }


def test_a_prompt_is_redone_a_trial_discarded_and_the_next_wearer_starts_afresh(page, busy):
    open_form(page, busy, wearer="redoer", skin_tone="4", notes="a ring", repeats="2")
    page.select_option("[name=hand]", "left")
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (prompts.length < 2 || cue.textContent !== "Rest") return;
        observer.disconnect();
        dispatchEvent(new KeyboardEvent("keydown", { key: "r" }));
    }).observe(cue, { childList: true })""")
    page.click("#start")
    path, labelled, notes = saved(page)
    first, spoilt, *others = page.evaluate("prompts")
    assert (labelled, others[0], notes["redone"]) == ([first, *others], spoilt, 1)
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#discard")
    expect(page.locator("#result-note")).to_contain_text("Discarded")
    assert not path.parent.exists()
    page.click("#again")
    fields = ("wearer", "skin_tone", "notes", "hand", "repeats")
    assert [page.input_value(f"[name={name}]") for name in fields] == ["", "", "", "right", "2"]


@pytest.mark.parametrize("passes", ["to the page", "to the daemon"])
def test_a_stalled_connection_ends_the_trial_and_labels_only_what_was_shown(page, busy, passes):
    """After two prompts, messages pass in one direction only, until the trial has ended."""

    def relay(route):
        daemon, stalled = route.connect_to_server(), []

        def from_daemon(text):
            if (message := json.loads(text)).get("begun") == 3:
                stalled.append(True)
            if not stalled or passes == "to the page" or message["type"] != "cue":
                route.send(text)

        daemon.on_message(from_daemon)
        route.on_message(lambda text: (stalled and passes == "to the page") or daemon.send(text))

    page.route_web_socket("**/v1/trial", relay)
    begin(page, busy, repeats="10")
    _, labelled, notes = saved(page)
    assert labelled == page.evaluate("prompts")[:2]
    assert "did not show a cue in time" in notes["interruption"]
    expect(page.locator("#outcome")).to_contain_text("cut short: the page did not show")


def test_a_hidden_tab_is_called_hidden(page, busy, set_hidden):
    begin(page, busy, prompts=2, repeats="50")
    set_hidden(True)
    assert "the page was hidden" in saved(page)[2]["interruption"]


def test_a_blank_name_is_refused_and_a_trial_of_no_prompts_is_not_kept(page, busy):
    page.set_viewport_size({"width": 360, "height": 640})
    begin(page, busy, wearer="  ", limit_s="10", rest_s="10")
    expect(page.locator("#refusal")).to_contain_text("the name is blank")
    expect(page.locator("#refusal")).to_be_in_viewport(ratio=1)
    page.fill("[name=wearer]", "hasty")
    expect(page.locator("#refusal")).to_be_hidden()
    page.click("#start")
    expect(page.locator("#progress")).to_contain_text("Recording")
    page.keyboard.press("Escape")
    expect(page.locator("#result-note")).to_contain_text("nothing was saved")
    expect(page.locator("#discard")).to_be_hidden()


def test_a_daemon_that_hangs_or_is_down_is_never_said_to_record(page, busy_service, tmp_path):
    with busy_service("--trials", tmp_path) as daemon:
        begin(page, daemon, prompts=3, repeats="50")
        daemon.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#refusal")).to_contain_text("cut off: the daemon has hung")
    (path,) = tmp_path.rglob("*.raw")
    claimed = int(page.locator("#refusal").inner_text().split("At least ")[1].split()[0])
    assert 2 <= claimed <= len(read_labels(labels_path(path)))
    page.click("#start")
    expect(page.locator("#refusal")).to_have_text(
        "The trial could not start: the daemon does not answer. Nothing was recorded."
    )


def test_an_unplug_ends_a_trial_whose_notes_name_the_camera_and_the_model(page, camera_service):
    camera_service.plug()
    with camera_service.configure(trials="trials", **{"camera.rotation": 90}) as daemon:
        page.goto(daemon.url)
        expect(page.locator("#state")).to_have_text("streaming")
        begin(page, daemon, prompts=2, limit_s="0.5", repeats="50")
        daemon.unplug()
        notes = saved(page)[2]
    assert "camera was lost" in notes["interruption"]
    assert (notes["camera"]["serial"], notes["camera"]["rotation"]) == ("00001234", 90)
    assert notes["model"]["name"] == "default"


@pytest.mark.parametrize(("width", "height", "wake_lock"), [(320, 568, True), (568, 280, False)])
def test_on_a_phone_the_cue_and_the_result_fit_and_the_screen_stays_on(page, busy, width, height, wake_lock):
    page.set_viewport_size({"width": width, "height": height})
    lock = "{ request: async () => ((window.locked = true), { release: () => (locked = false) }) }"
    page.add_init_script(
        f"Object.defineProperty(navigator, 'wakeLock', {{ value: {lock if wake_lock else 'undefined'} }})"
    )
    kept_on = "window.locked || !document.getElementById('keep-awake').paused"
    open_form(page, busy, repeats="50", limit_s="2")
    expect(page.locator("#lock-note")).to_be_visible(visible=not wake_lock)
    page.click("#start")
    for part in ("#cue-art svg", "#progress", "#cue", "#cue-help", "#timer", "#redo", "#stop"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    while page.evaluate("prompts.length") < 2:
        page.wait_for_timeout(20)
    assert page.evaluate(kept_on)
    page.click("#stop")
    assert saved(page)[2]["interruption"] == "it was stopped"
    assert not page.evaluate(kept_on)
    edges = page.locator("#figures td").evaluate_all(
        "(cells) => cells.map((cell) => cell.getBoundingClientRect().right)"
    )
    assert max(edges) <= width == page.evaluate("document.documentElement.scrollWidth")
