import json
import zlib
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.server.web.view import MAX_VIEWERS
from gestured.sources.playback import Playback
from gestured.sources.raw import RawRecording
from gestured.sources.source import Reached
from gestured.tools.labels import labels_path, read_labels

PLAN = {"gestures": ["pinch"], "repeats": 50, "limit_s": 0.5, "rest_s": 1, "wearer": "ann"}


def as_page(daemon, path):
    return connect(daemon.ws + path, origin=daemon.url, open_timeout=None, max_queue=None)


def receive(socket, **wanted):
    """The first such message. The cues before it are confirmed."""
    for message in map(json.loads, socket):
        if wanted.items() <= message.items():
            return message
        if message["type"] == "cue":
            socket.send(json.dumps({"type": "shown", "cue": message["number"]}))
    pytest.fail(f"closed before {wanted}")


def next_frame(socket):
    """With its picture, if one came."""
    socket.send("next")
    picture = b""
    for data in socket:
        if isinstance(data, bytes):
            picture = zlib.decompress(data)
        elif (message := json.loads(data))["type"] == "frame":
            return message, picture
    pytest.fail("closed before a frame")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("trials")


@pytest.fixture(scope="module")
def private(busy_service, folder):
    with busy_service("--no-preview", "--trials", folder) as daemon:
        yield daemon


@pytest.mark.parametrize("path", ["/v1/view", "/v1/trial"])
@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:5173", "http://localhost:{port}"])
def test_only_the_daemons_own_page_may_watch_or_record(private, path, origin):
    origin = origin and origin.format(port=private.port)
    with pytest.raises(InvalidStatus, match="403"), connect(private.ws + path, origin=origin):
        pass


def test_with_the_preview_off_every_steps_scores_come_but_no_picture(private):
    with as_page(private, "/v1/view") as socket:
        state, steps = json.loads(socket.recv()), []
        while not any(step["hands"] for step in steps):
            frame, picture = next_frame(socket)
            steps += frame["steps"]
            assert not picture
        receive(socket, type="state")
        steps += next_frame(socket)[0]["steps"]
    assert not state["picture"]
    assert {len(hand["scores"]) for step in steps for hand in step["hands"]} == {len(state["classes"])}
    assert len(set(np.diff([step["t_us"] for step in steps]).tolist())) == 1


def test_one_page_too_many_is_told_why(private):
    with ExitStack() as pages:
        for _ in range(MAX_VIEWERS):
            pages.enter_context(as_page(private, "/v1/view")).recv()
        with (
            pytest.raises(ConnectionClosedError, match="pages are open"),
            as_page(private, "/v1/view") as last,
        ):
            last.recv()


def test_the_picture_is_the_surface_that_the_model_read(service):
    playing = service("serve", "--replay", DEMO_RECORDING, "--loop", "--wait-for-subscriber")
    with playing as daemon, as_page(daemon, "/v1/view") as socket, as_page(daemon, "/v1/gestures"):
        picture = b""
        while not any(picture):
            frame, picture = next_frame(socket)
    reader, no_waiting = HandReader(Model.load(None)), SimpleNamespace(now=float, sleep=float)
    step_us = reader.model.manifest.step_us
    for item in Playback(RawRecording(DEMO_RECORDING), "", step_us, loop=True).stream(no_waiting):
        if isinstance(item, np.ndarray):
            list(reader.steps(item))
        elif isinstance(item, Reached):
            if item.t_us == frame["steps"][-1]["t_us"]:
                break
            list(reader.steps_until(item.t_us))
    assert picture == reader.surface.planes[0].tobytes()


def test_a_trial_is_refused_while_no_folder_is_named(quiet):
    with as_page(quiet, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN))
        assert "--trials" in receive(socket, type="refusal")["reason"]


@pytest.mark.parametrize(
    "change", [{"repeats": 51}, {"rest_s": 0.5}, {"gestures": ["wave"]}, {"gestures": []}, {"folder": "/"}]
)
def test_a_bad_plan_is_refused_by_name_and_leaves_no_file(private, folder, change):
    with as_page(private, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN | {"wearer": "refused"} | change))
        assert receive(socket, type="refusal")["reason"].startswith(*change)
    assert not (folder / "refused").exists()


def test_one_trial_runs_at_a_time_and_a_stopped_one_is_scored(private):
    with as_page(private, "/v1/trial") as first:
        first.send(json.dumps(PLAN))
        receive(first, saved=1)
        with as_page(private, "/v1/trial") as second:
            second.send(json.dumps(PLAN))
            assert "another trial" in receive(second, type="refusal")["reason"]
        first.send(json.dumps({"type": "stop", "why": "stopped"}))
        result = receive(first, type="result")
    pinches = result["gestures"]["pinch"]
    assert result["interruption"] == "it was stopped"
    assert pinches["tp"] + pinches["fn"] == result["done"] == len(read_labels(labels_path(result["file"])))


def test_a_trial_keeps_its_prompts_when_the_page_closes(private, folder):
    with as_page(private, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN | {"wearer": "left-early"}))
        receive(socket, saved=1, part="prompt")
    private.await_clients(0)
    (notes,) = (folder / "left-early").glob("*.trial.json")
    assert json.loads(notes.read_bytes())["interruption"].startswith("the page was closed")


def test_a_key_discards_its_trial_once_and_a_path_discards_nothing(private, folder):
    def discard(key):
        with as_page(private, "/v1/trial") as socket:
            socket.send(json.dumps({"discard": key}))
            return {json.loads(text)["type"] for text in socket} - {"alive"}

    with as_page(private, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN | {"wearer": "discarded", "repeats": 1}))
        result = receive(socket, type="result")
    assert discard(result["file"]) == {"refusal"}
    assert len(list((folder / "discarded").iterdir())) == 3
    assert [discard(result["key"]) for _ in range(2)] == [{"discarded"}, {"refusal"}]
    assert not (folder / "discarded").exists()


def test_a_page_that_falls_silent_ends_the_idle_part(private):
    with as_page(private, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN | {"gestures": [], "idle_s": 3600}))
        result = receive(socket, type="result")
    assert result["interruption"].startswith("the page stopped answering")


def test_a_reload_that_turns_trials_off_ends_the_recording(camera_service):
    camera_service.plug()
    with camera_service.configure(trials="trials") as daemon:
        with as_page(daemon, "/v1/view") as view:
            receive(view, source="streaming")
        with as_page(daemon, "/v1/trial") as socket:
            socket.send(json.dumps(PLAN | {"rest_s": 10}))
            receive(socket, type="alive")
            daemon.await_clients(1)
            daemon.reload()
            assert "a reload" in receive(socket, type="result")["interruption"]


@pytest.mark.parametrize(("signal", "cause"), [("terminate", "stopped"), ("kill", "was killed")])
def test_a_trial_keeps_its_prompts_when_the_daemon_goes(busy_service, tmp_path, signal, cause):
    with busy_service("--trials", tmp_path) as daemon, as_page(daemon, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN))
        receive(socket, saved=2, part="prompt")
        getattr(daemon.process, signal)()
        daemon.process.wait()
    (path,) = tmp_path.rglob("*.raw")
    labels = read_labels(labels_path(path))
    assert len(labels) == 2
    assert max(events["t"].max() for events in read_raw(path)) > labels[0].start_us
    assert cause in json.loads(path.with_suffix(".trial.json").read_bytes())["interruption"]
