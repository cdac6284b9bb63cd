"""The smoke recipe, from simulation to a bundle that the runtime serves."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from matplotlib.image import imread

from gestured.recognition.models.bundle import read_bundle, write_bundle
from gestured_train import recipe as recipes
from gestured_train.recipe_files import RECIPES


@pytest.fixture
def options(smoke):
    return ["--recipe", "smoke", "--run", smoke.folder]


def check_that_it_detects(figures):
    """The bar for the smoke model, on unseen wearers who tap."""
    tapping = figures["tapping"]
    assert tapping["share"] >= 0.6, "it finds too few closures"
    assert tapping["found"] >= 4 * tapping["false"], "it fires at random"


def test_the_smoke_model_finds_pinches(smoke):
    check_that_it_detects(json.loads((smoke.report / "report.json").read_text()))


def test_a_model_that_detects_nothing_fails_that_check(smoke_with_bias, tmp_path, in_process):
    model = smoke_with_bias(tmp_path / "silent", -100)
    figures = json.loads(in_process("evaluate", "--model", model, "--run", tmp_path, "--workers", 1)[1])
    with pytest.raises(AssertionError, match="too few closures"):
        check_that_it_detects(figures)


def test_an_exported_bundle_names_its_recipe_and_finds_pinches_in_a_recording(
    smoke, options, tmp_path, run_gestured, in_process
):
    bundle, recording = tmp_path / "bundle", tmp_path / "wearer.raw"
    assert in_process("export", bundle, *options)[0] == 0
    manifest = read_bundle(bundle).manifest
    assert (manifest.recipe, manifest.seed) == (smoke.recipe.model_dump(mode="json"), 1)

    assert in_process("record", recording, "--recipe", "smoke", "--activity", "tapping")[0] == 0
    score = json.loads(run_gestured("score", recording, "--model", bundle, "--json").stdout)
    labels = len(recording.with_suffix(".labels.csv").read_text().splitlines()) - 1
    assert sum(counts["tp"] + counts["fn"] for counts in score["gestures"].values()) == labels
    assert score["merged_pinch"]["tp"] > 0


def test_training_again_redoes_nothing_and_gives_the_same_bundle(smoke, options, in_process):
    def times():
        kept = [*smoke.folder.glob("*.pt"), *smoke.folder.glob("*-*/0*"), *smoke.folder.glob("results-*/*/*")]
        return {path: path.stat().st_mtime_ns for path in kept}

    hashes, before = read_bundle(smoke.bundle).manifest.sha256, times()
    assert in_process("train", *options, "--workers", 1)[0] == 0
    assert times() == before and len(before) >= 12
    assert read_bundle(smoke.bundle).manifest.sha256 == hashes


def test_training_ends_with_a_report_of_every_unseen_gesture(smoke):
    figures = json.loads((smoke.report / "report.json").read_text())
    assert figures["model"]["sha256"] == read_bundle(smoke.bundle).manifest.sha256
    made = sum(len(episode.gestures) for episode in smoke.recipe.episodes("test_gestures", 0))
    assert sum(counts["tp"] + counts["fn"] for counts in figures["gestures"].values()) == made > 0
    assert figures["idle"]["hours"] == pytest.approx(4 / 3600)
    assert figures["int8_against_float"]["wearers"] == figures["wearers"] == 2
    own = next(row for row in figures["sweep"] if row["threshold"] == figures["threshold"])
    assert (own["macro_f1"], own["per_hour"]) == (figures["macro_f1"], figures["idle"]["per_hour"])
    assert len(list(smoke.report.glob("*.png"))) == 5
    explained = sum(sum(counts.values()) for counts in figures["causes"]["misses"].values())
    assert explained == sum(counts["fn"] for counts in figures["gestures"].values())


def test_a_bundle_is_tested_in_its_own_world_and_a_longer_test_adds_only_its_new_shards(
    smoke, tmp_path, in_process
):
    def kept():
        return {path: path.stat().st_mtime_ns for path in smoke.folder.glob("results-*/*/*")}

    model = shutil.copytree(smoke.bundle, tmp_path / "model")
    before, arguments = kept(), ["evaluate", "--model", model, "--run", smoke.folder, "-o", tmp_path]
    assert json.loads(in_process(*arguments, "--idle-shards", 2)[1])["idle"]["hours"] == pytest.approx(
        8 / 3600
    )
    assert before.items() < kept().items() and len(kept()) == len(before) + 1
    code, _, errors = in_process(*arguments)
    assert code == 2 and "--force" in errors


def test_a_format_1_bundle_is_tested_in_what_it_says_of_its_world(pytestconfig):
    manifest = read_bundle(pytestconfig.rootpath / "tests/data/format1").manifest
    own, tested = manifest.recipe, recipes.testing_recipe_of(manifest).model_dump(mode="json")
    assert {key: tested["world"][key] for key in own["world"]} == own["world"]
    assert tested["data"]["test_idle"] == own["data"]["test_idle"] | {"emphasis": None}
    assert tested["seed"] == manifest.seed


def continuing(folder, smoke, more=""):
    (recipe := folder / "more.toml").write_text(f"""
        extends = "smoke"
        starts_from = "start"
        locator = {{ in_float = false, quantised.updates = 2 }}
        features = {{ in_float = {{ updates = 8, learning_rate = 1e-4 }}, quantised.updates = 8 }}
        {more}
    """)
    shutil.copytree(smoke.bundle, folder / "start")
    return ["train", "--recipe", recipe, "--run", folder / "run", "--workers", 1]


def test_a_recipe_that_starts_from_a_bundle_detects_after_a_few_updates(smoke, tmp_path, in_process):
    for shards in (*smoke.folder.glob("patches-*"), *smoke.folder.glob("frames-*")):
        shutil.copytree(shards, tmp_path / "run" / shards.name)
    assert in_process(*continuing(tmp_path, smoke))[0] == 0
    check_that_it_detects(json.loads((tmp_path / "run" / "report" / "report.json").read_text()))
    start, made = (read_bundle(folder).manifest for folder in (smoke.bundle, tmp_path / "run" / "bundle"))
    assert made.recipe["starts_from"] == {"name": "smoke", "sha256": start.sha256} != made.sha256
    assert str(tmp_path) not in made.model_dump_json()


def test_a_bundle_of_another_shape_is_refused_before_anything_is_simulated(smoke, tmp_path, in_process):
    code, _, errors = in_process(*continuing(tmp_path, smoke, "crop_palms = 2"))
    assert code == 2 and "which has crop_palms = 1.7" in errors
    assert not (tmp_path / "run").exists()


def test_a_bundle_whose_world_cannot_be_read_asks_for_a_recipe(smoke, tmp_path, in_process):
    bundle = read_bundle(smoke.bundle)
    manifest = bundle.manifest.model_copy(update={"recipe": {"world": {"gravity": 1}}})
    write_bundle(tmp_path, replace(bundle, manifest=manifest))
    code, _, errors = in_process("evaluate", "--model", tmp_path, "--run", tmp_path)
    assert code == 2 and "world.gravity" in errors and "--recipe" in errors


def test_preview_draws_a_sheet(tmp_path, in_process):
    assert in_process("preview", tmp_path / "sheet.png", "--seconds", 1.5)[0] == 0
    assert imread(tmp_path / "sheet.png")[..., :3].std() > 0.2


def test_a_recording_is_not_replaced_unasked(tmp_path, in_process):
    (path := tmp_path / "mine.raw").write_text("precious")
    code, _, errors = in_process("record", path)
    assert (code, path.read_text()) == (2, "precious") and "--force" in errors


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed = 1", "sead = 1", "sead"),
        ("shards = 2", "shards = 0", "data.patches.shards"),
        ("seed = 1", "seed = ", "not TOML"),
        ("[data]", "[surface]\nstep_us = 50000\n[data]", "multiple of 8000"),
        ("[0.2, 0.25]", "[0, 0.2]", "contrast_threshold"),
        ("[500, 1000]", "[100, 10]", "lux"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(tmp_path, old, new, cause, in_process):
    (recipe := tmp_path / "mine.toml").write_text((RECIPES / "smoke.toml").read_text().replace(old, new))
    code, _, errors = in_process("train", "--recipe", recipe, "--run", tmp_path / "run")
    assert code == 2 and cause in errors


WITH_A_NEW_GESTURE = """
import importlib.util, re, sys
function, row = re.findall("```python\\n(.*?)```", open(sys.argv[1], encoding="utf-8").read(), re.DOTALL)
spec = importlib.util.find_spec("gestured_train.simulation.gestures")
sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
source = spec.loader.get_source(spec.name).replace("GESTURES = {\\n", function + "GESTURES = {\\n" + row)
exec(source, vars(module))
from gestured_train.cli import main
main(sys.argv[2:])
"""


def test_the_manuals_thumb_tap_joins_a_bundle_that_keeps_its_pinches(
    smoke, tmp_path, pytestconfig, in_process
):
    arguments = continuing(
        tmp_path,
        smoke,
        """
        world.swiping_chance = 1
        data.patches = { shards = 1, per_shard = 6, activities = { gesturing = 1, tapping = 1 } }
        data.frames.per_shard = 2
        data.test_gestures.per_shard = 4
        data.test_tapping = false
    """,
    )
    command = [sys.executable, "-c", WITH_A_NEW_GESTURE, pytestconfig.rootpath / "docs/fine-tuning.md"]
    subprocess.run([*command, *map(str, arguments)], check=True)
    taps = json.loads((tmp_path / "run/report/report.json").read_text())["gestures"]["thumb_tap"]
    assert taps["tp"] + taps["fn"] > 0 == taps["fp"]
    options = ["--model", tmp_path / "run/bundle", "--recipe", "smoke", "--run", tmp_path, "--workers", 1]
    check_that_it_detects(json.loads(in_process("evaluate", *options)[1]))
