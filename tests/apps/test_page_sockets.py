import json
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from gestured import Recognizer, read_raw
from gestured.assets import DEMO_RECORDING
from gestured.sources.playback import Playback
from gestured.sources.raw import RawRecording
from gestured.sources.source import Reached
from gestured.tools.labels import labels_path, read_labels

PLAN = {"gestures": ["pinch"], "repeats": 50, "limit_s": 0.5, "rest_s": 1, "wearer": "ann"}


def as_page(daemon, path):
    return connect(daemon.ws + path, origin=daemon.url, open_timeout=None, max_queue=None)


def receive(socket, **wanted):
    return next(message for message in map(json.loads, socket) if wanted.items() <= message.items())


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


def test_with_the_preview_off_scores_come_but_no_picture(private):
    with as_page(private, "/v1/view") as socket:
        setup = json.loads(socket.recv())
        socket.send("next")
        frame = json.loads(socket.recv())
    assert not setup["picture"]
    assert len(frame["steps"][0]["scores"]) == len(setup["classes"])


def test_the_picture_is_the_surface_that_the_model_read(service):
    playing = service("serve", "--replay", DEMO_RECORDING, "--loop", "--wait-for-subscriber")
    with playing as daemon, as_page(daemon, "/v1/view") as socket:
        step_us, picture = json.loads(socket.recv())["step_us"], b""
        while not any(picture):
            socket.send("next")
            picture, frame = zlib.decompress(socket.recv()), json.loads(socket.recv())
    recognizer, no_waiting = Recognizer(), SimpleNamespace(now=float, sleep=float)
    for item in Playback(RawRecording(DEMO_RECORDING), "", step_us, loop=True).stream(no_waiting):
        if isinstance(item, np.ndarray):
            recognizer.feed(item)
        elif isinstance(item, Reached):
            if item.t_us == frame["steps"][-1]["t_us"]:
                break
            list(recognizer.reader.steps_until(item.t_us))
    assert picture == recognizer.reader.surface.planes[0].tobytes()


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
        receive(first, done=1)
        with as_page(private, "/v1/trial") as second:
            second.send(json.dumps(PLAN))
            assert "another trial" in receive(second, type="refusal")["reason"]
        first.send("stop")
        result = receive(first, type="result")
    pinches = result["gestures"]["pinch"]
    assert result["interruption"] == "it was stopped"
    assert pinches["tp"] + pinches["fn"] == result["done"] == len(read_labels(labels_path(result["file"])))


def test_a_trial_keeps_its_prompts_when_the_page_closes(private, folder):
    with as_page(private, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN | {"wearer": "left-early"}))
        receive(socket, done=1)
    private.await_clients(0)
    (notes,) = (folder / "left-early").glob("*.trial.json")
    assert json.loads(notes.read_bytes())["interruption"] == "the page was closed"


@pytest.mark.parametrize("signal", ["terminate", "kill"])
def test_a_trial_keeps_its_prompts_when_the_daemon_goes(busy_service, tmp_path, signal):
    with busy_service("--trials", tmp_path) as daemon, as_page(daemon, "/v1/trial") as socket:
        socket.send(json.dumps(PLAN))
        receive(socket, done=2)
        getattr(daemon.process, signal)()
        daemon.process.wait()
    (path,) = tmp_path.rglob("*.raw")
    labels = read_labels(labels_path(path))
    assert len(labels) >= 2
    assert max(events["t"].max() for events in read_raw(path)) > labels[0].start_us
