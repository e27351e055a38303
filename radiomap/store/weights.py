"""Fetching a model's weights. Apart from the registry, so that locating does not import SQLAlchemy."""

from radiomap.errors import NotFoundError
from radiomap.store.database import Database
from radiomap.store.names import version_number


def missing_model(name: str | None) -> NotFoundError:
    if name is None:
        return NotFoundError("No model is active. Run `radiomap train`, or `radiomap model use NAME`.")
    return NotFoundError(f"There is no model {name}. See `radiomap model list`.")


def active_model(database: Database) -> str | None:
    ((number,),) = database.fetch("SELECT active_model_id FROM site")
    return f"m{number}" if number else None


def fetch(database: Database, name: str | None) -> tuple[str, bytes]:
    """The name and the weights of a model, by default of the active one."""
    number = "(SELECT active_model_id FROM site)" if name is None else version_number(name, "m")
    for model_id, weights in database.fetch(f"SELECT id, weights FROM models WHERE id = {number}"):
        return f"m{model_id}", weights
    raise missing_model(name)
