"""The levels of a wide table, which has a row per scan and a column per AP."""

import polars as pl

from radiomap.readers.columns import Columns
from radiomap.readers.levels import WEAKEST_DBM, check_levels, find_fills
from radiomap.readers.report import fault
from radiomap.readers.rows import RowParser
from radiomap.readers.values import numbers
from radiomap.scans import SCAN_SCHEMA

_SAMPLE_CELLS = 200_000


class WideLevels:
    def __init__(self, columns: Columns, parser: RowParser) -> None:
        self.report, self.separator = parser.report, parser.separator
        self.names = [str(index) for index in columns.aps]
        self.headers = pl.Series([columns.headers[index] for index in columns.aps])
        self.aps = pl.DataFrame(
            list(columns.aps.values()), {"ap": pl.String, "ssid": pl.String}, orient="row"
        )
        self.fills: list[float] = []
        self.ends_row = list(columns.aps)[-1] == len(columns.headers) - 1
        self.is_settled = False

    def read(self, cells: pl.DataFrame, scans: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The scans that `RowParser` made of `cells`, less those with a bad level, and their readings."""
        if len(scans) < len(cells):
            cells = cells.filter(pl.col("line").is_in(scans["line"].implode()))
        # One long column is much faster to work on than hundreds of short ones.
        texts = pl.concat([cells.get_column(name) for name in self.names], rechunk=True)
        values = numbers(texts, self.separator)
        if (
            len(cells)
            and cells["line"][-1] == self.report.open_line
            and self.ends_row
            and -10 < (values[-1] or 0) < 0
        ):
            values = values.scatter(len(values) - 1, float("nan"))  # -6 is what is left of -67.
        if len(bad := values.is_nan().arg_true()):
            lines, headers = cells["line"].gather(bad % len(cells)), self.headers.gather(bad // len(cells))
            return self.read(
                cells,
                self.report.without(
                    scans, [fault(lines, texts.gather(bad), headers, "is not a level in dBm")]
                ),
            )
        if len(cells) and not self.is_settled:
            self._settle(values)
        # Other impossible levels go on, to be dropped and counted.
        is_heard = values.is_not_null()
        for fill in self.fills:
            is_heard &= values != fill
        heard = is_heard.arg_true()
        height = max(len(cells), 1)
        readings = self.aps[heard // height].with_columns(scan=heard % height, rss_dbm=values.gather(heard))
        described = [name for name in scans.columns if name in SCAN_SCHEMA]
        return scans.select(*described, "line"), readings.sort("scan", maintain_order=True)

    def _settle(self, values: pl.Series) -> None:
        self.is_settled = True
        sample = values.sample(_SAMPLE_CELLS, seed=0) if len(values) > _SAMPLE_CELLS else values
        check_levels(sample, "the AP columns", self.report)
        chosen = find_fills(sample, self.report, is_wide=True)
        impossible = sample.filter(~sample.is_between(WEAKEST_DBM, 0, "right")).value_counts(normalize=True)
        self.fills = sorted(
            {*map(float, chosen), *(fill for fill, share in impossible.rows() if share > 0.1)}
        )
        names = [f"{fill:g}" for fill in self.fills] + ["a blank"] * sample.has_nulls()
        hint = " (--unheard changes it)" if any(chosen) and self.report.options.unheard is None else ""
        self.report.understood.append(f"Not heard: {' or '.join(names) or 'no such value'}{hint}")
