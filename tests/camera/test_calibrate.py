"""`calibrate` on the shipped model, and its reasoning on scripted models of either kind."""

import cmath
import json
import math
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from gestured.assets import DEMO_RECORDING
from gestured.settings import load_settings
from gestured.sources.camera.pixels import Orientation, PixelMap
from gestured.sources.raw_writer import RawWriter
from gestured.tools.calibration.advice import Learnt, advise, recipe_text
from gestured.tools.calibration.calibration import Calibration
from gestured.tools.calibration.mount import Mount, find_mount
from gestured.tools.calibration.sightings import ORIENTATIONS, Sighting
from gestured.tools.labels import labels_path

LEARNT = Learnt(noise_hz_per_pixel=(0.02, 4.5), max_hot_pixels=40, flicker_chance=0.1)
USUAL = Calibration(Mount(0, 5, False, 50.0, 4), 1.0, 3, None, labels=4, swipes=2, recordings=1, unstated=0)


def scripted(needed, upright_only, heading_degrees=-15, swipes=2):
    """A right hand's swipes and two pinches, on a sensor whose image the settings `needed` make upright."""
    sightings = {}
    for tried in ORIENTATIONS:
        left_over = needed.undone().then(tried)
        up = cmath.rect(1, math.radians(heading_degrees - 90 + left_over.rotation))
        up, hand = (-up.conjugate(), "left") if left_over.flip else (up, "right")
        score, reversed_ = 0.9, left_over.flip
        if upright_only and left_over.rotation:
            # It guesses, and is sure enough of swipes that it reads backwards.
            up, score, reversed_ = -1j, 0.6, not left_over.flip
        swipe = Sighting(*((0.05, score) if reversed_ else (score, 0.05)), up, hand, 60)
        sightings[tried] = [swipe] * swipes + [Sighting(score, score, up, hand, 60)] * 2
    return sightings


@pytest.mark.parametrize("upright_only", [False, True])
@pytest.mark.parametrize("needed", ORIENTATIONS)
def test_each_mount_is_found_with_either_kind_of_model(needed, upright_only):
    mount = find_mount(scripted(needed, upright_only), lean_degrees=15)
    assert (mount.rotation, mount.flip, mount.palm_px, mount.recognised) == (*needed, 60, 4)


def test_a_hand_that_leans_as_usual_has_no_tilt_and_one_between_two_turns_is_doubted():
    assert find_mount(scripted(Orientation(), False, -50), lean_degrees=50).tilt_degrees == 0
    mount = find_mount(scripted(Orientation(), False, 25), lean_degrees=15)
    assert (mount.rotation, mount.tilt_degrees) == (0, 40)
    assert "could also be 270" in advise(replace(USUAL, mount=mount), LEARNT).notes[0]


def test_pinches_alone_do_not_tell_of_a_mirror():
    mount = find_mount(scripted(Orientation(90, True), False, swipes=0), lean_degrees=15)
    advice = advise(replace(USUAL, mount=mount, swipes=0), LEARNT)
    assert (advice.camera, "no swipes" in advice.notes[0]) == ({"rotation": 90}, True)


def test_a_few_chance_sightings_give_no_verdict():
    sightings = {key: seen + [Sighting()] * 40 for key, seen in scripted(Orientation(), False).items()}
    assert find_mount(sightings, 15) == Mount(recognised=4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"mount": Mount(0, 0, False, 20.0, 4)},
            "20 pixels long, and the model learnt 28 to 120. Use a narrower",
        ),
        ({"mount": Mount(0, 0, False, 150.0, 4)}, "Use a wider lens"),
        ({"noise_hz_per_pixel": 9.0}, "noise is 9 events"),
        ({"hot_pixels": 41}, "41 hot pixels"),
    ],
)
def test_what_lies_outside_the_models_world_is_named(change, message):
    assert advise(USUAL, LEARNT).outside == []
    [outside] = advise(replace(USUAL, **change), LEARNT).outside
    assert message in outside


def test_the_trainer_takes_the_recipe(tmp_path):
    recipe = pytest.importorskip("gestured_train.recipe")
    found = replace(
        USUAL, mount=Mount(0, 0, False, 30.0, 4), noise_hz_per_pixel=8.0, hot_pixels=90, flicker_hz=100.0
    )
    (path := tmp_path / "ours.toml").write_text(recipe_text(found, LEARNT))
    world = recipe.load_recipe(str(path)).world
    sensor = world.sensor
    assert world.palm_px == (21, 120)
    assert (sensor.noise_hz_per_pixel, sensor.max_hot_pixels, sensor.flicker_chance) == ((2, 16), 180, 0.5)
    assert advise(found, LEARNT).camera["anti_flicker_hz"] == [90, 110]


@pytest.fixture
def saved(tmp_path):
    def saved(events, name="trial.raw", comments=None):
        with RawWriter(path := tmp_path / name, comments=comments) as writer:
            writer.write(events)
        shutil.copy(labels_path(DEMO_RECORDING), labels_path(path))
        return path

    return saved


@pytest.mark.parametrize("needed", [Orientation(0, True), Orientation(90), Orientation(270, True)])
def test_the_printed_lines_make_the_demo_upright(run, saved, demo, tmp_path, needed):
    status, out, _ = run("calibrate", saved(PixelMap(needed.undone())(demo)))
    assert status == 0
    (config := tmp_path / "gestured.toml").write_text("[camera]" + out.split("[camera]")[1].split("\n\n")[0])
    camera = load_settings(config).camera
    assert (camera.rotation, camera.flip) == needed


def test_the_settings_that_a_recording_was_made_with_are_allowed_for(run, saved, demo):
    needed, used = Orientation(180), Orientation(90, True)
    header = {"gestured_setup": json.dumps({"camera": used._asdict()})}
    found = json.loads(
        run("calibrate", "--json", saved(PixelMap(needed.undone().then(used))(demo), comments=header))[1]
    )
    assert (found["rotation"], found["flip"], found["unstated"]) == (180, False, 0)
    assert 28 <= found["palm_px"] <= 120


def test_a_noisy_sensor_with_no_hand_gets_figures_and_a_recipe_but_no_mount(run, saved, noise, tmp_path):
    events = noise(2.5, rate_hz=8 * 320 * 320)
    events["x"][::400], events["y"][::400] = np.arange(len(events[::400])) % 5 * 50, 7
    path, recipe = saved(events), tmp_path / "ours.toml"
    labels_path(path).write_text("gesture,start_us,end_us\npinch,1000000,1200000\n")
    status, out, _ = run("calibrate", path, "--json", "--recipe", recipe)
    found = json.loads(out)
    assert (status, found["rotation"], found["flip"], found["camera"]) == (0, None, None, {})
    assert (found["noise_hz_per_pixel"], found["hot_pixels"]) == (pytest.approx(8, rel=0.1), 5)
    assert tomllib.loads(recipe.read_text())["world"]["sensor"]["noise_hz_per_pixel"][1] > 8
    status, _, err = run("calibrate", path, "--recipe", labels_path(path), "--force")
    assert (status, "is an input" in err) == (2, True)


def test_a_recording_without_labels_is_refused(run, saved, noise):
    labels_path(path := saved(noise(0.1))).unlink()
    status, _, err = run("calibrate", path)
    assert (status, "trial.labels.csv" in err) == (2, True)
