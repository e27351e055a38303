"""`ingest` and `info`."""

from pathlib import Path
from typing import Annotated

import typer

from radiomap.cli.context import open_site
from radiomap.cli.output import Format, FormatOption, notice, show_record, show_rows
from radiomap.cli.reading import reads_logs, source_of
from radiomap.read_options import ReadOptions
from radiomap.records import Ingested

_COLUMNS = (
    "file",
    "status",
    "import_id",
    "scans",
    "new_scans",
    "readings",
    "aps",
    "reference_points",
    "trajectories",
    "unlabelled_scans",
)
_STORED = ("import_id", "new_scans")


@reads_logs()
def ingest(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="Logs, folders of logs, or - for standard input.")],
    reading: ReadOptions,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the reading and store nothing.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Store the new scans of phone logs. Each log is stored whole or not at all."""
    site = open_site(context)
    if files == [Path("-")]:
        results = [_tell(site.ingest(source_of("-"), reading, dry_run=dry_run))]
    else:
        results = [_tell(result) for result in site.ingest_all(files, reading, dry_run=dry_run)]
    is_refused = [result.error is not None for result in results]
    if is_refused != [True]:
        show_rows(results, output, [name for name in _COLUMNS if not (dry_run and name in _STORED)])
    if any(is_refused):
        raise typer.Exit(1)


def info(context: typer.Context, output: FormatOption = Format.table) -> None:
    """Count what the database holds."""
    show_record(open_site(context).info(), output)


def _tell(result: Ingested) -> Ingested:
    if result.error:
        notice(f"Error: {result.error}")
        return result
    notice(f"{result.file}: read as {result.reader}")
    for line in result.understood + result.notices:
        notice(f"  {line}")
    return result
