import asyncio
import json
import runpy
import subprocess
import sys
from contextlib import aclosing, closing
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import Queue
from threading import Thread

import pytest
from websockets.sync.server import serve

from gestured import client
from gestured.assets import DEMO_RECORDING
from gestured.cli import main

TOKEN = "a-token-for-these-tests"


def test_both_clients_follow_the_daemon_across_a_restart(quiet_service):
    def blocking():
        with closing(client.gestures(url=daemon.url)) as stream:
            return list(islice(stream, 2))

    async def with_asyncio():
        async with aclosing(client.async_gestures(url=daemon.url)) as stream:
            return [await anext(stream), await anext(stream)]

    with quiet_service() as daemon, ThreadPool(2) as pool:
        readers = [pool.apply_async(blocking), pool.apply_async(asyncio.run, [with_asyncio()])]
        daemon.await_clients(2)
        assert client.inject("swipe_left", url=daemon.url) == 2
        daemon.restart()
        daemon.await_clients(2)
        client.inject("pinch", url=daemon.url)
        for reader in readers:
            assert [(each.seq, each.gesture) for each in reader.get()] == [(1, "swipe_left"), (1, "pinch")]


def test_the_example_prints_what_replay_finds_and_ends_with_the_recording(
    service, run_gestured, monkeypatch, capsys
):
    replayed = map(json.loads, run_gestured("replay", "--json", DEMO_RECORDING).stdout.splitlines())
    swipes = [each["gesture"] for each in replayed if each["gesture"].startswith("swipe")]
    with service("serve", "--replay", DEMO_RECORDING, "--speed", 1000, "--wait-for-subscriber") as daemon:
        monkeypatch.setattr(client, "gestures", partial(client.gestures, url=daemon.url))
        runpy.run_path(Path(__file__).parents[2] / "examples" / "slides.py")
    assert swipes
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == swipes


def test_an_unknown_gesture_is_an_error_that_lists_the_known(quiet):
    with pytest.raises(client.ClientError, match=r"unknown gesture 'wave'.*pinch"):
        next(client.gestures("wave", url=quiet.url))


def test_a_proxy_in_the_environment_is_not_used(quiet, monkeypatch):
    monkeypatch.delenv("no_proxy")
    for name in ("http_proxy", "https_proxy", "ws_proxy"):
        monkeypatch.setenv(name, quiet.url)
    with closing(client.messages("pinch", url=f"{quiet.ws}/v1/gestures")) as stream:
        assert next(stream).gestures == ("pinch",)
        client.inject("pinch", url=quiet.url)
        assert next(each for each in stream if each.type == "gesture").injected


def test_the_token_is_sent_and_its_lack_is_explained(quiet_service, monkeypatch, capsys):
    monkeypatch.setenv("GESTURED_TOKEN", TOKEN)
    with quiet_service() as daemon:
        for refused in (
            lambda: next(client.messages(url=daemon.url)),
            partial(client.inject, "pinch", url=daemon.url),
        ):
            with pytest.raises(client.ClientError, match=r"401.*token"):
                refused()
        assert client.inject("pinch", url=f"{daemon.url}/?token={TOKEN}") == 0
        with closing(client.messages(url=f"{daemon.url}/?token={TOKEN}")) as stream:
            next(stream)
            with pytest.raises(SystemExit, match="0"):
                main(["inject", "pinch", "--hand", "left", "--port", str(daemon.port)])
            assert next(each for each in stream if each.type == "gesture").hand == "left"
    assert capsys.readouterr().out == "pinch: sent to 1 subscriber\n"


def test_the_command_names_the_cause_of_a_refusal(quiet, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["inject", "wave", "--port", str(quiet.port)])
    assert "unknown gesture 'wave'. Use one of" in capsys.readouterr().err


def test_the_query_of_the_url_is_kept_and_a_keyword_outranks_it(quiet):
    url = f"{quiet.ws}/v1/gestures?gestures=swipe_left&hand=third"
    with closing(client.messages(url=url, hand="left")) as stream:
        assert next(stream).gestures == ("swipe_left",)
    with pytest.raises(client.ClientError, match="hand cannot be 'third'"):
        next(client.messages(url=url))


def test_both_clients_end_a_press_themselves_when_the_daemon_dies(quiet_service):
    asked = {"wake": "double_pinch", "awake_s": 600, "events": ["pinch", "hand"]}

    def blocking():
        with closing(client.messages("swipe_left", url=daemon.url, **asked)) as stream:
            for message in stream:
                if note(heard[0], message):
                    return

    async def with_asyncio():
        async with aclosing(client.async_messages("swipe_left", url=daemon.url, **asked)) as stream:
            async for message in stream:
                if note(heard[1], message):
                    return

    def note(messages, message):
        if message.type not in ("hello", "status"):
            messages.put(message.model_dump(include={"phase", "dx", "present", "awake"}))
        return message.type == "wake" and not message.awake

    heard = [Queue(), Queue()]
    with quiet_service() as daemon, ThreadPool(2) as pool:
        pool.apply_async(blocking), pool.apply_async(asyncio.run, [with_asyncio()])
        daemon.await_clients(2)
        with pytest.raises(SystemExit, match="0"):
            main(
                ["inject", "double_pinch", "hand_in", "down", "move", "--dx", "2", "--port", str(daemon.port)]
            )
        for messages in heard:
            assert [messages.get() for _ in range(4)][-1] == {"phase": "move", "dx": 2}
        daemon.process.kill()
        for messages in heard:
            endings = [messages.get() for _ in range(3)]
            assert endings == [{"phase": "cancel", "dx": 2}, {"present": False}, {"awake": False}]


def test_the_client_needs_nothing_of_ours_but_the_protocol():
    script = "import sys, gestured.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("gestured.")}
    assert (ours, {"numpy", "numba"} & set(loaded)) == ({"client", "protocol"}, set())


def test_what_a_later_daemon_adds_is_passed_over():
    gesture = {"type": "gesture", "seq": 1, "gesture": "snap", "confidence": 1, "hand": "left", "t_us": 0}

    def later_daemon(socket):
        socket.send(json.dumps({"type": "battery", "percent": 9}))
        socket.send(json.dumps(gesture | {"force": 3}))

    with serve(later_daemon, "127.0.0.1", 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        assert list(client.messages(url=url)) == [client.GestureMessage(**gesture)]


@pytest.mark.parametrize("url", ["localhost:8765", "ftp://localhost", "http://", "http://localhost:port"])
def test_a_bad_address_is_an_error_and_not_retried(url):
    with pytest.raises(client.ClientError, match="Write it like"):
        next(client.gestures(url=url))
