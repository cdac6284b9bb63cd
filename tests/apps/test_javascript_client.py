import re
from importlib.resources import files

import pytest

from gestured import client
from gestured.protocol import BaseMessage

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_types_declare_every_field_that_the_daemon_sends():
    types = (files("gestured") / "client" / "gestured.d.ts").read_text(encoding="utf-8")
    for message in BaseMessage.__subclasses__():
        body = re.search(rf"interface {message.__name__} {{(.*?)\n}}", types, re.DOTALL)[1]
        assert set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE)) == set(message.model_fields) - {"file"}


def test_the_media_controller_obeys_gestures_across_a_restart(page, examples_url, quiet_service):
    state, track, audio = map(page.locator, ("#state", "li[aria-current=true]", "audio"))
    with quiet_service() as daemon:
        page.goto(f"{examples_url}/media/?port={daemon.port}")
        expect(state).to_have_text("Connected")
        page.click("h1")
        client.inject("swipe_right", url=daemon.url)
        expect(track).to_have_text("Middle chime")
        daemon.restart()
        expect(state).to_have_text("Connected")
        for gesture in ("swipe_left", "pinch", "double_pinch"):
            client.inject(gesture, url=daemon.url)
        expect(audio).to_have_js_property("muted", True)
        expect(audio).to_have_js_property("duration", 2)
        expect(audio).to_have_js_property("paused", False)
        expect(track).to_have_text("Low chime")


def test_a_bad_filter_is_not_retried_and_close_is_for_good(page, examples_url, quiet):
    page.goto(examples_url)
    refused, hello = page.evaluate(
        """async (url) => {
            const { connect } = await import(`${url}/gestured.js`);
            const first = (daemon, name) => new Promise((resolve) => daemon.on(name, resolve));
            const refused = await first(connect({ url, gestures: ["wave"] }), "close");
            const daemon = connect({ url, gestures: ["pinch"] });
            const hello = await first(daemon, "hello");
            daemon.close();
            return [refused, hello];
        }""",
        quiet.url,
    )
    assert (refused["code"], refused["reconnecting"], hello["gestures"]) == (1008, False, ["pinch"])
    quiet.await_clients(0)
