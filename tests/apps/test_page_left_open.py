"""The page is loaded once, and must keep telling the truth whatever befalls the daemon."""

import json
import shutil
import signal

import pytest
from websockets.sync.client import connect

from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "a-token-for-these-tests"
HAS_PICTURE = "surface.getContext('2d').getImageData(0, 0, 320, 320).data.some(Boolean)"


def await_hand(page):
    expect(page.locator("#state")).to_have_text("streaming")
    expect(page.locator("#hands li").first).to_contain_text("% sure")
    assert page.evaluate(HAS_PICTURE)


def assert_nothing_stale(page, state):
    """By the time that the state is shown, with no further wait."""
    expect(page.locator("#state")).to_have_text(state)
    assert not page.evaluate(HAS_PICTURE)
    assert page.locator(".box, #hands li, #stages li").count() == 0
    assert page.locator("#rate").inner_text() == "–"  # noqa: RUF001


def test_an_unplug_a_stop_and_a_kill_clear_the_page_and_it_recovers_from_each(page, camera_service):
    with camera_service.configure(preview=True) as daemon:
        page.goto(daemon.url)
        assert_nothing_stale(page, "waiting")
        daemon.plug()
        await_hand(page)
        daemon.unplug()
        assert_nothing_stale(page, "waiting")
        expect(page.locator("#in-view")).to_have_text("none")
        daemon.plug()
        for end, state in ((signal.SIGTERM, "stopped"), (signal.SIGKILL, "offline")):
            await_hand(page)
            with daemon.process:
                daemon.process.send_signal(end)
            expect(page.locator("#model")).not_to_contain_text("on")
            assert_nothing_stale(page, state)
            daemon.__enter__()
        await_hand(page)


@pytest.mark.parametrize("paused", [False, True])
def test_a_picture_that_becomes_private_goes(page, camera_service, paused):
    camera_service.plug()
    with camera_service.configure(preview=True) as daemon:
        page.goto(daemon.url)
        await_hand(page)
        if paused:
            page.get_by_role("button", name="Pause").click()
            daemon.await_clients(0)
            assert page.evaluate(HAS_PICTURE)
        daemon.reload(preview=False)
        expect(page.locator("#private")).to_be_visible()
        assert not page.evaluate(HAS_PICTURE)
        assert page.locator(".crop:visible").count() == 0


def test_reloads_reach_a_page_that_gets_no_frames(page, camera_service, tmp_path):
    manifest = shutil.copytree(DEFAULT_MODEL, tmp_path / "other") / "manifest.json"
    changes = {"name": "<b>other", "published": ["swipe_left", "pinch"]}
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | changes))
    with camera_service.configure() as daemon:
        page.goto(daemon.url)
        expect(page.locator("#state")).to_have_text("waiting")
        daemon.reload(model="other", pairing_ms=300, inject=True)
        expect(page.locator("#model")).to_contain_text("<b>other on")
        expect(page.locator("#pairing")).to_have_text("300 ms")
        expect(page.locator("#guide h3")).to_have_text(["Swipe left", "Pinch"])
        expect(page.locator("#guide button")).to_have_count(2)
        daemon.reload(pairing_ms=-1)
        expect(page.locator("#reload-note")).to_contain_text("pairing_ms")
        expect(page.locator("#pairing")).to_have_text("300 ms")
        daemon.reload()
        expect(page.locator("#reload-note")).to_be_hidden()
        expect(page.locator("#guide button")).to_have_count(0)


def test_a_new_token_shuts_the_page_out_and_it_says_so(page, camera_service):
    camera_service.plug()
    with camera_service.configure(preview=True, token=TOKEN) as daemon:
        page.goto(f"{daemon.url}/?token={TOKEN}")
        await_hand(page)
        daemon.reload(preview=True, token=TOKEN.upper())
        expect(page.locator("#detail")).to_contain_text("the token is missing or wrong")
        assert_nothing_stale(page, "refused")
        daemon.reload(preview=True, token=TOKEN)
        expect(page.locator("#state")).to_have_text("streaming")
        expect(page.locator("#awake")).to_have_text("awake")


def test_a_hung_daemon_is_not_called_streaming(page, busy_service):
    with busy_service() as daemon:
        page.goto(daemon.url)
        await_hand(page)
        daemon.process.send_signal(signal.SIGSTOP)
        assert_nothing_stale(page, "not answering")
        daemon.process.send_signal(signal.SIGCONT)
        await_hand(page)


def test_a_full_client_list_is_named_until_there_is_room(page, quiet_service, monkeypatch):
    monkeypatch.setenv("GESTURED_MAX_CLIENTS", "1")
    with quiet_service() as daemon:
        with connect(f"{daemon.ws}/v1/gestures", open_timeout=None):
            page.goto(daemon.url)
            expect(page.locator("#state")).to_have_text("refused")
            expect(page.locator("#detail")).to_contain_text("max_clients")
        expect(page.locator("#state")).to_have_text("streaming")


def test_it_follows_the_next_recording_after_one_has_ended(page, service):
    with service("serve", "--replay", DEMO_RECORDING, "--speed", 8, "--wait-for-subscriber") as first:
        page.goto(first.url)
        assert first.process.wait() == 0
    assert_nothing_stale(page, "ended")
    second = service("serve", "--replay", DEMO_RECORDING, "--loop", "--inject")
    second.port = first.port
    with second:
        await_hand(page)
        second.await_clients(1)


def test_a_note_of_failure_is_in_sight_on_a_phone_and_goes_with_the_failure(page, quiet):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(quiet.url)
    page.route("**/v1/inject", lambda route: route.abort(), times=1)
    button = page.locator("#guide button").last
    button.click()
    for note in ("#inject-note", "#source"):
        expect(page.locator(note)).to_be_in_viewport(ratio=1)
    button.click()
    assert page.locator("#inject-note").is_hidden()
