import re

import pytest

from gestured.errors import GesturedError
from gestured_train.recipe import compared_recipes, included_recipes, load_recipe


@pytest.fixture
def recipe_of(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(text)
        return load_recipe(str(tmp_path / "mine.toml"))

    return load


@pytest.mark.parametrize("name", included_recipes())
def test_an_included_recipe_has_its_files_name(name):
    assert load_recipe(name).name == name


def test_the_compared_recipes_have_one_budget():
    def budget(recipe):
        def updates(table):
            return sum(getattr(table, phase).updates for phase in table.phases)

        head = recipe.head.taught.updates + recipe.head.calibrated.updates if recipe.head else 0
        data = recipe.data.model_dump_json(exclude={"streams"})
        shapes = str([recipe.locator.layers, recipe.features.layers, recipe.crop_size])
        return updates(recipe.locator), updates(recipe.features) + head, data, shapes, recipe.world

    assert len(compared_recipes()) == 11
    assert len({budget(load_recipe(name)) for name in compared_recipes()}) == 1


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
        data.mining = false
        features.mined = false
    """)
    assert mine.world.mount.tilt_degrees == 35
    assert mine.data.patches == base.data.patches.model_copy(
        update={"shards": 3, "activities": {"typing": 1}}
    )
    assert mine.features.phases == ["in_float", "quantised"]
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
        ('extends = "smoke"\ndata.mining = false', "both features.mined and data.mining"),
        ('extends = "smoke"\nlabels = "window_share"', 'takes no labels = "window_share"'),
        ('extends = "helios-1"\nhands = 2', "takes no hands = 2"),
        ('extends = "helios-1"\nlocator.in_float = false', "need in_float"),
        ('extends = "helios-2-6ch-rotated"\nfeatures.in_float = false', "need in_float"),
    ],
)
def test_a_recipe_that_cannot_be_trained_is_refused(recipe_of, text, cause):
    with pytest.raises(GesturedError, match=re.escape(cause)):
        recipe_of(text)
