"""Print the command-line reference as Markdown. `make docs` saves it as cli.md."""

from typer.main import get_command

from radiomap.cli.main import build_app

SHARED = ("Reading a log", "Labelling a log")


def commands(command, path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def row(parameter):
    is_option = parameter.param_type_name == "option"
    names = " / ".join(parameter.opts + parameter.secondary_opts) if is_option else parameter.name.upper()
    default = parameter.default
    text = parameter.help + (f" Default: `{default}`." if default not in (None, False, "") else "")
    return f"| `{names}` | {text.replace('|', '&#124;')} |"


def table(rows):
    return ["", "| Argument | Meaning |", "|---|---|", *rows] if rows else []


def reference():
    lines = ["# Commands", "", "Results go to standard output, and notices and progress to standard error."]
    shared = {panel: {} for panel in SHARED}
    for path, command in commands(get_command(build_app()), "radiomap"):
        for parameter in command.params:
            shared.get(parameter.rich_help_panel, {})[parameter.name] = row(parameter)
        panels = [panel for panel in SHARED if any(each.rich_help_panel == panel for each in command.params)]
        links = " and ".join(f"[{panel.lower()}](#{panel.lower().replace(' ', '-')})" for panel in panels)
        lines += [
            "",
            f"## {path}",
            "",
            command.help + (f" It takes the options for {links}." if links else ""),
        ]
        lines += table([row(each) for each in command.params if each.rich_help_panel not in SHARED])
    for panel, rows in shared.items():
        lines += ["", f"## {panel}", *table(list(rows.values()))]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
