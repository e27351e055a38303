"""Data frames into and out of tables, in bulk."""

import io
import time
from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa

_DTYPES: dict[type, pl.DataType] = {
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    bool: pl.Boolean(),
}
_ROWS_PER_INSERT = 200
_VALUES_PER_LOOKUP = 10_000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def next_id(connection: sa.Connection, table: sa.Table) -> int:
    return int(connection.scalar(sa.select(sa.func.max(table.c.id))) or 0) + 1


def select_frame(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> pl.DataFrame:
    schema = {name: _DTYPES[column.type.python_type] for name, column in query.selected_columns.items()}
    columns = zip(*connection.execute(query), strict=True)
    return pl.DataFrame(dict(zip(schema, columns, strict=False)) or None, schema)


def select_matching(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], column: sa.Column[Any], values: pl.Series
) -> pl.DataFrame:
    """The rows of `query` whose `column` is among `values`."""
    return pl.concat(select_frame(connection, query.where(column.in_(part))) for part in _parts(values))


def ids_for(connection: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> pl.Series:
    """The id of each row, found by its `digest`. Rows that the table lacks are added."""
    distinct = rows.unique("digest", keep="first", maintain_order=True)
    known = select_matching(
        connection, sa.select(table.c.id, table.c.digest), table.c.digest, distinct["digest"]
    )
    new = numbered(connection, table, distinct.join(known, on="digest", how="anti", maintain_order="left"))
    insert_frame(connection, table, new)
    ids = pl.concat([known, new.select("id", "digest")])
    return rows.select("digest").join(ids, on="digest", how="left", maintain_order="left")["id"]


def numbered(connection: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(id=pl.int_range(pl.len()) + next_id(connection, table))


def insert_frame(connection: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    rows = rows.select(column for column in rows if column.null_count() < len(rows))
    target = f"{table.name} ({', '.join(rows.columns)})"
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "postgresql":
        text = io.BytesIO()
        rows.write_csv(text, include_header=False)
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
            copy.write(text.getbuffer())
        return
    marks = f"({', '.join('?' * rows.width)})"
    # Many rows to a statement are twice as fast. They go as floats: SQLite binds NaN as NULL, and turns
    # whole numbers back into integers.
    is_numeric = "digest" not in rows.columns and all(dtype.is_numeric() for dtype in rows.dtypes)
    in_bulk = len(rows) - len(rows) % _ROWS_PER_INSERT if is_numeric else 0
    if in_bulk:
        blocks = rows[:in_bulk].to_numpy(order="c").reshape(-1, _ROWS_PER_INSERT * rows.width)
        statement = f"INSERT INTO {target} VALUES {', '.join([marks] * _ROWS_PER_INSERT)}"
        cursor.executemany(statement, (block.tolist() for block in blocks))
    cursor.executemany(f"INSERT INTO {target} VALUES {marks}", rows[in_bulk:].iter_rows())


def update_frame(connection: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> None:
    """Set the frame's other columns on the rows that its `id` names."""
    if not rows.is_empty():
        update = sa.update(table).where(table.c.id == sa.bindparam("row_id"))
        connection.execute(update, rows.rename({"id": "row_id"}).to_dicts())


def _parts(values: pl.Series) -> Iterator[list[Any]]:
    for start in range(0, max(len(values), 1), _VALUES_PER_LOOKUP):
        yield values[start : start + _VALUES_PER_LOOKUP].to_list()
