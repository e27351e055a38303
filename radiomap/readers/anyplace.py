"""RSS logs of Anyplace and of its forerunner Airplace: a reading per line, split by spaces."""

import polars as pl

from radiomap.readers.cells import Shape, read_cells
from radiomap.readers.clocks import fixed_clock
from radiomap.readers.draft import Draft
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

_COLUMNS = {
    "airplace": {"time": "0", "x": "1", "y": "2", "ap": "3", "rssi": "4"},
    "anyplace": {"time": "0", "y": "1", "x": "2", "ap": "4", "rssi": "5", "floor": "6"},
}


def read(text: Text, draft: Draft) -> None:
    columns = _COLUMNS[draft.reader]
    needed = max(map(int, columns.values())) + 1
    draft.labels.says_degrees = draft.reader == "anyplace"
    # Later versions of Anyplace add the building's id.
    has_building = draft.reader == "anyplace" and any(len(line.split()) == needed + 1 for line in text.head)
    parser = RowParser(text.report, clocks={"time": fixed_clock("ms", is_unix=True)})
    for cells in read_cells(text, Shape(" ", needed + has_building, needed=needed)):
        readings = cells.filter(~pl.col("0").str.starts_with("#").fill_null(False))
        rows = parser.parse(readings.select(**columns, line="line"))
        draft.add_rows(rows, ["time_ms", "x", "y", "floor"], parser.fills_dbm)
