"""The report as one HTML file. All text goes through `escape`; there is no script and no request."""

import base64
import html
import io
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from radiomap.outputs import replacing
from radiomap.report.accuracy import save_figures
from radiomap.text import printable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #0f172a; background: #f8fafc; margin: 0 }
main { max-width: 1120px; margin: auto; padding: 16px 20px 64px; overflow-wrap: anywhere }
h1 { margin: 16px 0 0 } h2 { margin: 40px 0 4px } p { color: #475569; margin: 4px 0 12px; max-width: 75ch }
nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-top: 16px } a { color: #1d4ed8 }
dl, .figures { display: grid; gap: 12px; margin: 12px 0 }
dl { grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)) }
.figures { grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
figure:only-child:not(.wide) { grid-column: 1 / -1; max-width: 720px }
dl div, figure, .table { background: white; border: 1px solid #e2e8f0; border-radius: 8px; margin: 0 }
dl div, figure { padding: 10px 14px; break-inside: avoid }
dt { color: #475569; font-size: 13px } dd { margin: 0; font-size: 22px; font-weight: 600 }
figure.wide { grid-column: 1 / -1 } figcaption { font-weight: 600; font-size: 14px }
img { width: 100%; display: block }
.table { overflow-x: auto; margin: 12px 0 } table { border-collapse: collapse; width: 100%; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: 6px 12px; overflow-wrap: break-word }
td { border-top: 1px solid #e2e8f0 } th { color: #475569 } td:first-child { white-space: nowrap }
code { font-size: 12.5px; background: #f1f5f9; padding: 1px 4px; border-radius: 4px; user-select: all }
.problem { color: #b91c1c } .warning { color: #b45309 } .hint { color: #0e7490 }
"""


class Html(str):
    """Markup made here, as opposed to text."""


def escape(text: object) -> str:
    return text if isinstance(text, Html) else html.escape(printable("" if text is None else str(text)))


def tag(name: str, *children: object, css: str = "") -> Html:
    attribute = f' class="{escape(css)}"' if css else ""
    return Html(f"<{name}{attribute}>{''.join(map(escape, children))}</{name}>")


def tiles(values: dict[str, object]) -> Html:
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in values.items()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("div", tag("table", tag("tr", *(tag("th", name) for name in header)), *lines), css="table")


@dataclass(frozen=True)
class Picture:
    name: str
    """Of its file, when saved singly. It holds nothing from a log."""
    caption: str
    figure: Figure
    is_wide: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    blocks: list[Html] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    title: str
    summary: list[Html]
    sections: list[Section]

    @property
    def figures(self) -> dict[str, Figure]:
        return {picture.name: picture.figure for section in self.sections for picture in section.pictures}

    def html(self) -> str:
        links = (Html(f'<a href="#s{n}">{escape(each.title)}</a>') for n, each in enumerate(self.sections))
        body = [tag("h1", self.title), *self.summary, tag("nav", *links)]
        for number, section in enumerate(self.sections):
            body += [Html(f'<h2 id="s{number}">{escape(section.title)}</h2>'), _paragraph(section.text)]
            body += [*section.blocks, tag("div", *map(_embedded, section.pictures), css="figures")]
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8">{tag("title", self.title)}'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f"<style>{_STYLE}</style>{tag('main', *body)}</html>"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as file:
            file.write(self.html().encode())

    def save_figures(self, folder: str | os.PathLike[str], suffix: str = "png") -> list[Path]:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return save_figures(self.figures, Path(folder), suffix)


def _paragraph(text: str) -> Html:
    return tag("p", *(tag("code", part) if n % 2 else part for n, part in enumerate(text.split("`"))))


def _embedded(picture: Picture) -> Html:
    image, dpi = io.BytesIO(), 200 if picture.is_wide else 160
    # A place's name may have letters that the font lacks.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        picture.figure.savefig(image, format="webp", dpi=dpi, pil_kwargs={"quality": 85, "method": 2})
    source = f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
    element = Html(f'<img alt="{escape(picture.caption)}" src="{source}">')
    return tag("figure", tag("figcaption", picture.caption), element, css="wide" * picture.is_wide)
