import re

import pytest

from gestured.assets import DEFAULT_MODEL
from gestured.errors import GesturedError
from gestured_train.recipe import load_recipe
from gestured_train.recipe_files import included_recipes


@pytest.fixture
def recipe_of(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(text)
        return load_recipe(str(tmp_path / "mine.toml"))

    return load


@pytest.mark.parametrize("name", included_recipes())
def test_an_included_recipe_has_its_files_name(name):
    assert load_recipe(name).name == name


def test_a_new_seed_changes_what_is_learnt_but_not_the_tests(recipe_of):
    def wearer(recipe, purpose):
        return next(recipe.episodes(purpose, 0)).conditions

    base, reseeded = load_recipe("smoke"), recipe_of('extends = "smoke"\nseed = 2')
    assert wearer(reseeded, "frames") != wearer(base, "frames")
    assert wearer(reseeded, "test_idle") == wearer(base, "test_idle")
    assert wearer(recipe_of('extends = "smoke"\ntest_seed = 2'), "test_idle") != wearer(base, "test_idle")


def test_helios_1_is_as_published():
    recipe = load_recipe("helios-1")
    assert (recipe.surface.window_us, recipe.surface.decay, recipe.surface.depth) == (434_000, 1, 1)
    assert len(recipe.classes) == 7
    assert recipe.locator.phases == recipe.features.phases == ["in_float"]


def test_a_recipe_changes_only_what_it_names(recipe_of):
    base = load_recipe("default")
    mine = recipe_of("""
        extends = "default"
        world.mount.tilt_degrees = 35
        data.patches = { shards = 3, activities = { typing = 1 } }
        features.quantised = false
    """)
    assert mine.world.mount.tilt_degrees == 35
    assert mine.data.patches == base.data.patches.model_copy(
        update={"shards": 3, "activities": {"typing": 1}}
    )
    assert mine.features.phases == ["in_float"]
    assert (mine.locator, mine.data.frames) == (base.locator, base.data.frames)


def test_a_base_is_found_beside_the_file_that_extends_it(recipe_of, tmp_path):
    (tmp_path / "base.toml").write_text('extends = "smoke"\nseed = 5')
    assert recipe_of('extends = "base.toml"').seed == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "defualt"', "no recipe 'defualt'"),
        ('extends = "smoke"\nhead = false', "needs head"),
        ('extends = "smoke"\nlocator = 3', "locator"),
        ('extends = "smoke"\nfeatures.memory = [1]', "layers from 2 to 4"),
        ('extends = "smoke"\nstarts_from = 3', "starts_from"),
        ('extends = "smoke"\nlabels = "window_share"', 'takes no labels = "window_share"'),
        ('extends = "helios-1"\nlocator.layers = [[8, 4, 4, 1]]', "ends in a dense layer"),
        ('extends = "helios-1"\nhands = 2', "takes no hands = 2"),
        ('extends = "helios-1"\nlocator.in_float = false', "need in_float"),
        ('extends = "helios-2"\nfeatures.in_float = false', "need in_float"),
    ],
)
def test_a_recipe_that_cannot_be_trained_is_refused(recipe_of, text, cause):
    with pytest.raises(GesturedError, match=re.escape(cause)):
        recipe_of(text)


def test_shares_replace_those_of_the_base(recipe_of):
    assert recipe_of('extends = "helios-2"\nworld.views = { palm = 1 }').world.views == {"palm": 1}


def test_a_bundle_to_start_from_is_found_beside_the_file_that_names_it(recipe_of, tmp_path):
    (tmp_path / "bases").mkdir()
    (tmp_path / "bases" / "base.toml").write_text('extends = "smoke"\nstarts_from = "old"')
    assert recipe_of('extends = "bases/base.toml"').starts_from == tmp_path / "bases" / "old"
    assert load_recipe("continued").starts_from == DEFAULT_MODEL


@pytest.mark.parametrize(
    ("key", "value", "upgrade"),
    [
        ("data.streams", "{ shards = 1 }", "no longer calibrated"),
        ("data.mining", "{ shards = 1 }", "data.patches"),
        ("features.mined", "{ updates = 1 }", "features.in_float"),
        ("head.mined", "{ updates = 1 }", "features.in_float"),
        ("head.taught", "{ updates = 1 }", "features.in_float"),
        ("head.calibrated", "{ updates = 1 }", "features.in_float"),
        ("head.gesture_weight", "2", "head.caution"),
        ("head.haste", "0", "earliest"),
    ],
)
def test_a_removed_setting_names_its_upgrade(recipe_of, key, value, upgrade):
    with pytest.raises(GesturedError, match=f"earlier release.*delete {key}: .*{upgrade}"):
        recipe_of(f'extends = "default"\n{key} = {value}')
    assert recipe_of(f'extends = "default"\n{key} = false') == load_recipe("default")


def test_an_emphasis_changes_the_world_of_its_share_of_one_set(recipe_of):
    recipe = recipe_of("""
        extends = "smoke"
        data.frames = { per_shard = 60, seconds = 1, emphasis = { share = 0.25, world.video_chance = 1 } }
        data.patches = { per_shard = 10, seconds = 1 }
    """)
    frames, patches = (
        [each.conditions for each in recipe.episodes(name, 0)] for name in ("frames", "patches")
    )
    assert 7 <= sum(each.video for each in frames) <= 24 and not any(each.video for each in patches)
    assert all(each.lux >= 500 for each in frames)


def test_a_fault_in_an_emphasis_is_named(recipe_of):
    with pytest.raises(GesturedError, match=r"data\.frames\.emphasis.*palm_size"):
        recipe_of('extends = "smoke"\ndata.frames.emphasis = { share = 0.5, world.palm_size = 3 }')


def test_caution_is_one_number_or_one_for_each_gesture(recipe_of):
    same, own = (recipe_of(f'extends = "smoke"\nhead.caution = {each}').head for each in (2, "{ pinch = 2 }"))
    assert [head.caution_of(name) for head in (same, own) for name in ("pinch", "swipe_left")] == [2, 2, 2, 0]
    with pytest.raises(GesturedError, match="there is no gesture 'wave'"):
        recipe_of('extends = "smoke"\nhead.caution = { wave = 1 }')
