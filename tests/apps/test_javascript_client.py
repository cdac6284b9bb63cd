import re
from functools import partial
from importlib.resources import files

import pytest

from gestured import client
from gestured.protocol import BaseMessage, Subscription

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_types_declare_every_field_that_the_daemon_sends():
    types = (files("gestured") / "client" / "gestured.d.ts").read_text(encoding="utf-8")
    for message in BaseMessage.__subclasses__():
        body = re.search(rf"interface {message.__name__} {{(.*?)\n}}", types, re.DOTALL)[1]
        assert set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE)) == set(message.model_fields) - {"file"}


def test_the_types_declare_every_parameter():
    types = (files("gestured") / "client" / "gestured.d.ts").read_text(encoding="utf-8")
    body = re.search(r"interface Options {(.*?)\n}", types, re.DOTALL)[1]
    assert set(re.findall(r"^  (\w+)\?:", body, re.MULTILINE)) == {"url", "token", *Subscription.model_fields}


def test_the_media_controller_wakes_plays_drags_and_talks(page, examples_url, quiet):
    state, track, audio = map(page.locator, ("#state", "li[aria-current=true]", "audio"))
    inject = partial(client.inject, url=quiet.url)
    page.goto(f"{examples_url}/media/?port={quiet.port}&awake_s=600")
    expect(state).to_contain_text("Asleep")
    page.click("h1")
    assert inject("swipe_right") == 0
    inject("double_pinch")
    expect(state).to_contain_text("Raise your hand")
    inject(present=True)
    expect(state).to_have_text("Ready")
    inject("swipe_right")
    expect(track).to_have_text("Middle chime")
    inject("pinch")
    expect(audio).to_have_js_property("paused", False)
    expect(audio).to_have_js_property("duration", 2)
    inject("pinch", hold_s=0, dx=1)
    expect(state).to_have_text("Volume 90%")
    inject(phase="down")
    expect(state).to_have_text("Listening…")
    expect(audio).to_have_js_property("muted", True)
    inject(phase="up")
    expect(state).to_have_text("Heard you")
    assert audio.evaluate("(audio) => [audio.paused, audio.muted, audio.volume]") == [False, False, 0.9]
    inject(present=False)


def test_the_media_controller_asks_for_the_token_and_stops_talking_when_the_daemon_dies(
    page, examples_url, quiet_service, monkeypatch
):
    monkeypatch.setenv("GESTURED_TOKEN", token := "a-token-for-these-tests")
    state, audio = map(page.locator, ("#state", "audio"))
    with quiet_service() as daemon:
        page.goto(f"{examples_url}/media/?port={daemon.port}&awake_s=600&token=the-wrong-token-by-far")
        expect(state).to_contain_text("token is missing or wrong")
        page.fill("[name=token]", token)
        page.click("button")
        expect(state).to_contain_text("Asleep")
        client.inject("double_pinch", url=daemon.url, token=token)
        client.inject(phase="down", url=daemon.url, token=token)
        expect(audio).to_have_js_property("muted", True)
        daemon.process.kill()
        expect(state).to_have_text("Reconnecting…")
        expect(audio).to_have_js_property("muted", False)
        daemon.restart()
        expect(state).to_contain_text("Asleep")


def test_a_bad_filter_is_not_retried_and_close_is_for_good(page, examples_url, quiet):
    page.goto(examples_url)
    refused, hello = page.evaluate(
        """async (url) => {
            const { connect } = await import(`${url}/gestured.js`);
            const first = (daemon, name) => new Promise((resolve) => daemon.on(name, resolve));
            const refused = await first(connect({ url, gestures: ["wave"] }), "close");
            const daemon = connect({ url: `${url}/v1/gestures?gestures=pinch&hand=third`, hand: "left" });
            const hello = await first(daemon, "hello");
            daemon.close();
            return [refused, hello];
        }""",
        quiet.url,
    )
    assert (refused["code"], refused["reconnecting"], hello["gestures"]) == (1008, False, ["pinch"])
    quiet.await_clients(0)
