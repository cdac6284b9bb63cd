"""The live view, in a browser."""

import json
import re

import numpy as np
import pytest
from websockets.sync.client import connect

from gestured.assets import DEMO_RECORDING
from gestured.tools.labels import labels_path, read_labels

expect = pytest.importorskip("playwright.sync_api").expect

HAS_COLOURS = """(selector) => {
    const canvas = document.querySelector(selector);
    const pixels = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return Boolean(pixels) && new Set(new Uint32Array(pixels.data.buffer)).size >= 20;
}"""
PINCH_PEAKS = """() => {
    const canvas = document.getElementById("chart");
    const { data } = canvas.getContext("2d").getImageData(0, 26, canvas.width, 1);
    const isGreen = (_, x) => data[4 * x + 1] > 2 * data[4 * x];
    const green = Array.from({ length: canvas.width }, isGreen);
    return green.filter((lit, x) => lit && !green[x - 1]).length;
}"""


def hand(track, side, x, pinch=0.0):
    place = {"box": [x, 160, 64], "axes": [64, 0, 0, 64], "palm_px": 50}
    return {"track": track, "hand": side, "presence": 0.9, "closed": 0.8, "scores": [pinch, 0.0]} | place


@pytest.fixture
def script_view(page, quiet):
    """Opens the page on the daemon's own state, with these changes, and with one frame of these steps."""

    def script(steps=(), **changes):
        with connect(f"{quiet.ws}/v1/view", origin=quiet.url, open_timeout=None) as socket:
            state = (
                json.loads(socket.recv()) | {"source": "streaming", "classes": ["pinch", "rest"]} | changes
            )
        frame = {"type": "frame", "stages": {}, "steps": [
            {"t_us": 80_000 * index, "still": False, "hands": hands, "gestures": []}
            for index, hands in enumerate(steps)
        ]}  # fmt: skip
        unsent = [frame] if steps else []

        def serve(route):
            route.on_message(lambda _: unsent and route.send(json.dumps(unsent.pop())))
            route.send(json.dumps(state))

        # With the page's timers stopped, it does not tire of waiting for more.
        page.add_init_script("window.setTimeout = () => 0")
        page.route_web_socket("**/v1/view", serve)
        page.goto(quiet.url)

    return script


def test_the_live_view_shows_the_picture_scores_gestures_and_timings(page, busy_service):
    with busy_service() as busy:
        page.goto(busy.url)
        expect(page.locator("#source")).to_contain_text(f"streaming playing {DEMO_RECORDING.name}")
        made = {label.gesture.replace("_", " ") for label in read_labels(labels_path(DEMO_RECORDING))}
        assert page.locator("#recent b").first.inner_text().lower() in made
        expect(page.locator(".box").first).to_be_visible()
        expect(page.locator("#in-view")).to_contain_text(re.compile("left|right"))
        for canvas in ("#surface", ".crop", "#chart"):
            while not page.evaluate(HAS_COLOURS, canvas):
                page.wait_for_timeout(50)
        expect(page.locator("#stages li")).to_have_count(5)
        expect(page.locator("#guide li")).to_have_count(page.locator("#legend span").count() - 1)
        expect(page.locator("#guide button, #presses button, #video-card:visible")).to_have_count(0)


def test_every_hand_is_drawn_and_a_peak_of_one_step_in_either_hand_reaches_the_chart(page, script_view):
    steps = [[hand(2, "right", 240, index == 30), hand(1, "left", 80, index == 70)] for index in range(120)]
    script_view(steps)
    expect(page.locator("#hands b")).to_have_text(["left hand", "right hand"])
    assert [box.evaluate("(box) => box.style.left") for box in page.locator(".box").all()] == ["15%", "65%"]
    expect(page.locator("#hands li").first).to_contain_text("90% sure palm 50 px tips touch")
    assert page.evaluate(PINCH_PEAKS) == 2


def test_a_video_is_called_video(page, service, tmp_path):
    cv2 = pytest.importorskip("cv2")
    writer = cv2.VideoWriter(
        str(path := tmp_path / "grey.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (64, 64)
    )
    for _ in range(10):
        writer.write(np.full((64, 64, 3), 128, np.uint8))
    writer.release()
    with service("serve", "--replay", path, "--loop") as daemon:
        page.goto(daemon.url)
        expect(page.get_by_text("Video cannot show how a real sensor behaves")).to_be_visible()
        expect(page.locator("#webcam-advice")).to_be_hidden()


def test_a_webcam_gets_advice_too(page, script_view):
    script_view(medium="webcam")
    expect(page.get_by_text("Video cannot show how a real sensor behaves")).to_be_visible()
    expect(page.locator("#webcam-advice")).to_contain_text("Hold one hand up", use_inner_text=True)
    expect(page.locator("#webcam-advice")).to_be_visible()


def test_a_daemon_whose_pipeline_is_stuck_is_not_called_streaming(page, script_view):
    script_view([[hand(1, "left", 80)]], healthy=False)
    expect(page.locator("#state")).to_have_text("stuck")
    expect(page.locator(".box")).to_have_count(0)


def test_a_hidden_or_paused_page_leaves_the_daemon_alone(page, quiet, set_hidden):
    page.goto(quiet.url)
    quiet.await_clients(1)
    set_hidden(True)
    quiet.await_clients(0)
    set_hidden(False)
    quiet.await_clients(1)
    page.get_by_role("button", name="Pause").click()
    quiet.await_clients(0)
    expect(page.locator("#state")).to_have_text("paused")


def test_it_works_by_keyboard_with_a_token_and_keeps_the_picture_private(page, quiet_service, monkeypatch):
    monkeypatch.setenv("GESTURED_TOKEN", token := "a-token-for-these-tests")
    with quiet_service("--no-preview") as daemon:
        page.goto(f"{daemon.url}/?token={token}")
        expect(page.locator("#private")).to_be_visible()
        expect(page.locator("#awake")).to_have_text("awake")
        names = page.locator("#guide h3").all_inner_texts()
        for key in ["Tab"] * 7 + ["Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#recent b")).to_have_text(names[:1])
        page.keyboard.press("2")
        expect(page.locator("#recent b")).to_have_text([names[1], names[0]])
        expect(page.locator("#recent .tag")).to_have_text(["injected"] * 2)


def test_a_wake_gesture_keeps_others_out_until_it_is_made(page, quiet):
    page.goto(quiet.url)
    expect(page.locator("#awake")).to_have_text("awake")
    page.get_by_label("Wake gesture").select_option("double_pinch")
    expect(page.locator("#awake")).to_have_text("asleep")
    for gesture in ("swipe left", "double pinch", "swipe right"):
        with page.expect_response("**/v1/inject"):
            page.get_by_label(f"Inject {gesture}").click()
    expect(page.locator("#awake")).to_have_text("awake")
    expect(page.locator("#recent b")).to_have_text(["Swipe right"])


@pytest.mark.parametrize(("press", "offset"), [("hold", "0.00, 0.00"), ("drag", "1.00, 0.50")])
def test_an_injected_hold_or_drag_is_shown_from_press_to_release(page, quiet, press, offset):
    page.goto(quiet.url)
    expect(page.locator("#phase")).to_have_text("open")
    page.evaluate("""() => new MutationObserver(() => (window.seen ??= []).push(phase.textContent))
        .observe(phase, { childList: true })""")
    page.get_by_label(f"Inject {press}").click()
    expect(page.locator("#phase")).to_have_text("released")
    expect(page.locator("#drag")).to_have_text(offset)
    assert page.evaluate("seen[0]") == "down"


def test_it_says_when_another_app_has_the_focus(page, quiet):
    page.goto(quiet.url)
    with connect(f"{quiet.ws}/v1/gestures?gestures=swipe_left&exclusive=true", open_timeout=None):
        expect(page.locator("#focus-note")).to_contain_text("alone hears: Swipe left")
    expect(page.locator("#focus-note")).to_be_hidden()


def test_both_views_fit_a_phone_and_trials_are_off_unless_asked_for(page, quiet):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(quiet.url)
    for view, last in (("Live", "#guide button"), ("Trial", "#trials-off")):
        page.get_by_role("link", name=view).click()
        expect(page.locator(last).last).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("#start")).to_be_disabled()
