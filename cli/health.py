"""`check` and `report`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from radiomap.cli.context import open_site
from radiomap.cli.evaluate import FigureFormat, FigureFormatOption, Figures
from radiomap.cli.output import Format, FormatOption, notice, show_record, show_rows
from radiomap.cli.reading import reads_logs, source_of
from radiomap.errors import RadioMapError
from radiomap.read_options import ReadOptions
from radiomap.records import Finding
from radiomap.text import printable

Data = Annotated[str | None, typer.Option(help="A snapshot; by default the current data.")]
_COLUMNS = ("severity", "kind", "subject", "evidence", "fix", "x", "y", "floor")
_COLOURS = {"problem": "red", "warning": "yellow", "hint": "cyan"}
_SHOWN_OF_A_KIND = 5


@reads_logs(labels=False)
def check(
    context: typer.Context,
    reading: ReadOptions,
    snapshot: Data = None,
    scan: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|-", help="Judge instead from these recent scans whether a model still fits."
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="For --scan; by default the active one.")] = None,
    survey_next: Annotated[
        int | None,
        typer.Option("--next", min=1, metavar="N", help="List instead the N best points to survey."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every finding, not five of a kind.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning too.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Say what is wrong with the survey, worst first, and how to fix it. Exits with 1 on a problem."""
    if (scan and (snapshot or survey_next)) or (model and not scan):
        raise RadioMapError(
            "--scan and --model judge a model; --snapshot and --next a survey. Give one kind."
        )
    site = open_site(context)
    if survey_next:
        columns = ("x", "y", "floor", "expected_error_m", "gap_m")
        show_rows(site.where_to_survey(survey_next, snapshot), output, columns)
        return
    fit = site.check_model(source_of(scan), reading, model=model) if scan else None
    findings = fit.findings() if fit else site.check(snapshot)
    if fit and output is not Format.table:
        show_record(fit, output)
    elif fit and not findings:
        print(f"{fit.model} still fits the building. {fit.evidence()}")
    elif output is Format.table and not findings:
        print("Nothing found.")
    else:
        show_findings(findings, output, everything)
    if any(each.severity == "problem" or (strict and each.severity == "warning") for each in findings):
        raise typer.Exit(1)


@reads_logs(labels=False)
def report(
    context: typer.Context,
    reading: ReadOptions,
    file: Annotated[Path, typer.Argument(help="The page to write.")] = Path("report.html"),
    snapshot: Data = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A labelled log on which to measure the active model.")
    ] = None,
    figures: Figures = None,
    figure_format: FigureFormatOption = FigureFormat.png,
) -> None:
    """Write one self-contained HTML page: maps, findings, drift and the model's errors."""
    site = open_site(context)
    page = site.report(snapshot, tested=site.evaluate(source_of(test), reading) if test else ())
    page.save(file)
    notice(f"Wrote {file}.")
    if figures:
        notice(f"Wrote {len(page.save_figures(figures, figure_format))} figures to {figures}.")


def show_findings(findings: Sequence[Finding], output: Format, everything: bool = False) -> None:
    if output is not Format.table:
        show_rows(findings, output, _COLUMNS)
        return
    seen = Counter[str]()
    for finding in findings:
        seen[finding.kind] += 1
        if everything or seen[finding.kind] <= _SHOWN_OF_A_KIND:
            severity = f"{finding.severity:<7}"
            severity = typer.style(severity, _COLOURS[finding.severity]) if sys.stdout.isatty() else severity
            lines = (f"{finding.kind}: {finding.subject}", finding.evidence, f"Fix: {finding.fix}")
            print(severity, "\n         ".join(map(printable, lines)), sep="  ")
    for kind, count in seen.items():
        if count > _SHOWN_OF_A_KIND and not everything:
            print(f"... and {count - _SHOWN_OF_A_KIND:,} more {kind}; --all shows them.")
