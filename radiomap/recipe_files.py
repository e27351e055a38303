"""Recipes by name, or from TOML."""

import math
import os
import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from radiomap.errors import RadioMapError
from radiomap.models.recipes import RECIPES, Recipe, Stage

RecipeSource = Recipe | str | os.PathLike[str]
Settings = TypeVar("Settings", Recipe, Stage)


def load_recipe(recipe: RecipeSource) -> Recipe:
    """A file changes the settings that it names in its `base`, which is `default` unless it says `paper`."""
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, str) and recipe in RECIPES:
        return RECIPES[recipe]
    path = Path(recipe)
    if not path.is_file():
        raise RadioMapError(f"There is no recipe {path}. Give {', '.join(RECIPES)}, or a TOML file.")
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        base = str(settings.pop("base", "default"))
        if base not in RECIPES:
            raise ValueError(f"base is {' or '.join(RECIPES)}")
        return _checked(_changed(RECIPES[base], {"name": path.name} | settings))
    except ValueError as error:
        raise RadioMapError(f"{path.name}: {error}.") from None


def _changed(base: Settings, settings: dict[str, Any]) -> Settings:
    known = [field.name for field in fields(base)]
    if unknown := settings.keys() - known:
        raise ValueError(f"there is no setting {min(unknown)}; there are {', '.join(known)}")
    if isinstance(base, Stage) and settings.keys() & {"epochs", "steps"}:
        settings = {"epochs": 0, "steps": 0} | settings
    return replace(
        base, **{name: _like(getattr(base, name), value, name) for name, value in settings.items()}
    )


def _like(example: Any, value: Any, name: str) -> Any:
    if isinstance(example, Stage) and isinstance(value, dict):
        return _changed(example, value)
    if isinstance(example, tuple) and isinstance(value, list) and value:
        return tuple(_like(example[0], item, name) for item in value)
    is_alike = type(value) is type(example) or (type(value), type(example)) == (int, float)
    if not is_alike or (isinstance(value, int | float) and not 0 <= value < math.inf):
        raise ValueError(f"{name} cannot be {value!r}; its usual value is {example!r}")
    return type(example)(value)


def _checked(recipe: Recipe) -> Recipe:
    stages = [value for value in vars(recipe).values() if isinstance(value, Stage)]
    if len(recipe.sparsity) != len(recipe.hidden):
        raise ValueError("sparsity needs one value for each layer of hidden")
    if not all(0 < rho < 1 for rho in recipe.sparsity) or recipe.dropout > 0.99:
        raise ValueError("sparsity and dropout lie between 0 and 1")
    if not all(recipe.hidden) or not all(stage.batch for stage in stages):
        raise ValueError("hidden and batch must be at least 1")
    return recipe
