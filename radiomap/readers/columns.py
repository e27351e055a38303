"""What each column of a table holds, from its header and, failing that, its values."""

from dataclasses import dataclass, field

import polars as pl

from radiomap.addresses import ap_key, is_mac
from radiomap.readers.levels import looks_like_dbm
from radiomap.readers.names import OTHER_MEASURE, SPELLINGS, ap_of, plain, role_of
from radiomap.readers.report import Report, counted, listed, shown
from radiomap.readers.values import floor_number, number


@dataclass
class Columns:
    headers: list[str]
    roles: dict[str, int] = field(default_factory=dict)
    aps: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    """In a wide table, the AP and the SSID that head each column of levels."""
    ignored: set[int] = field(default_factory=set)

    def unused(self) -> list[int]:
        used = {*self.roles.values(), *self.aps, *self.ignored}
        return [index for index in range(len(self.headers)) if index not in used]

    def names(self) -> dict[str, str]:
        return {role: self.headers[index] for role, index in self.roles.items()}

    def by_role(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The columns that have a role, named by it, in the table's order."""
        named = {
            role: pl.col(str(self.roles[role])) for role in sorted(self.roles, key=self.roles.__getitem__)
        }
        named.pop("type", None)
        if "date" in named:
            named["time"] = named.pop("date") + " " + named["time"]
        return cells.select(**named, line="line")

    def describe(self) -> list[str]:
        named = [
            role if role == header.lower() else f"{role}={header}" for role, header in self.names().items()
        ]
        named += [counted(len(self.aps), "AP")] if self.aps else []
        unused = [self.headers[index] for index in self.unused() if self.headers[index]]
        return [
            f"Columns: {', '.join(named)}",
            *[f"Columns passed over: {listed(unused, 12)}"] * bool(unused),
        ]

    def choose_position(self, report: Report) -> bool:
        """Leave one pair of coordinates, as x and y, and say whether it was longitude and latitude."""
        roles = self.roles
        degrees = {
            axis: roles.pop(role) for axis, role in (("x", "longitude"), ("y", "latitude")) if role in roles
        }
        says_degrees = bool(degrees) and not {"x", "y"} <= roles.keys()
        if says_degrees:
            roles |= degrees
        for axis, other in ("xy", "yx"):
            if axis in roles and other not in roles:
                raise report.error(
                    f"column {shown(self.headers[roles[axis]])} has no {other} beside it. "
                    f"Name that with --columns {other}=HEADER."
                )
        return says_degrees


def find_columns(headers: list[str], sample: list[list[str]], report: Report) -> Columns:
    """`sample` holds some of the table's rows, each as wide as `headers`."""
    columns = named_columns(headers, sample, report)
    roles = columns.roles
    named_aps = {index: ap for index in columns.unused() if (ap := ap_of(headers[index]))}
    if "ap" not in roles and not columns.aps:
        macs = [index for index in columns.unused() if index not in named_aps and _has_macs(sample, index)]
        if len(macs) == 1 and not named_aps:
            roles["ap"] = macs[0]
    is_wide = "ap" not in roles or (len(named_aps) > 1 and "rssi" not in roles)
    if report.options.reader == "wide" or (is_wide and report.options.reader in (None, "table")):
        _choose_aps(columns, named_aps, sample, report)
    else:
        _choose_rssi(columns, sample, report)
    _choose_floor(columns, sample, report)
    buildings = [index for index in columns.unused() if plain(headers[index]).startswith("building")]
    if buildings and "place" in roles and not roles.keys() & {"x", "longitude"}:
        report.notices.append(
            f"Column {headers[buildings[0]]} was passed over: places of one name and floor are one place."
        )
    return columns


def named_columns(headers: list[str], sample: list[list[str]], report: Report) -> Columns:
    """The roles that the user and the headers give. The RSS is chosen later, by its values too."""
    columns = Columns(headers)
    _apply_option(columns, report)
    ranked = sorted((found, index) for index in columns.unused() if (found := role_of(headers[index])))
    for (role, _), index in ranked:
        if role == "rssi":
            continue
        chosen = columns.roles.setdefault(role, index)
        is_twin = chosen != index and plain(headers[chosen]) == plain(headers[index])
        if is_twin and any(row[chosen] != row[index] for row in sample):
            raise report.error(
                f"columns {chosen + 1} and {index + 1} are both called {shown(headers[index])}. "
                f"Say which to read with --columns {role}=NUMBER."
            )
    return columns


def _apply_option(columns: Columns, report: Report) -> None:
    items = [item.strip() for item in report.options.columns.split(",")] if report.options.columns else []
    if not any("=" in item for item in items):
        return  # Names in order have already taken the header's place.
    indexes = {str(i + 1): i for i in range(len(columns.headers))}
    indexes |= {plain(header): i for i, header in enumerate(columns.headers)}
    levels = []
    for item in items:
        name, _, header = item.partition("=")
        if plain(header) not in indexes:
            raise report.error(
                f"--columns {item}: no such column. The header has {listed(columns.headers, 12)}."
            )
        index, role = indexes[plain(header)], role_of(name)
        if plain(name) == "ignore":
            columns.ignored.add(index)
        elif role is None:
            raise report.error(
                f"--columns {item}: write ROLE=HEADER. The roles are {', '.join(SPELLINGS)}, ignore."
            )
        else:
            columns.roles[role[0]] = index
            levels += [index] * (role[0] == "rssi")
    if len(levels) > 1:
        columns.aps = {index: (ap_key(columns.headers[index]), None) for index in levels}
        del columns.roles["rssi"]


def _has_macs(sample: list[list[str]], index: int) -> bool:
    return sum(is_mac(row[index]) and not row[index].isdigit() for row in sample) > len(sample) / 2


def _has_levels(sample: list[list[str]], index: int) -> bool | None:
    values = pl.Series([number(row[index], ",") for row in sample], dtype=pl.Float64)
    return False if values.is_nan().sum() > len(values) / 2 else looks_like_dbm(values)


def _level_headers(columns: Columns) -> list[int]:
    return [i for i in columns.unused() if (role_of(columns.headers[i]) or ("", 0))[0] == "rssi"]


def _unknown(columns: Columns) -> list[int]:
    headers = columns.headers
    return [i for i in columns.unused() if not role_of(headers[i]) and not OTHER_MEASURE.search(headers[i])]


def _choose_rssi(columns: Columns, sample: list[list[str]], report: Report) -> None:
    if "ap" not in columns.roles:
        raise _unrecognised(columns, report)
    if "rssi" in columns.roles:
        return
    named = _level_headers(columns)
    found = named if len(named) == 1 else [i for i in named or _unknown(columns) if _has_levels(sample, i)]
    if len(found) != 1:
        which = listed([columns.headers[i] for i in found or columns.unused()]) or "the columns"
        cause = f"each of {which} may be the RSS" if found else f"none of {which} holds the RSS in dBm"
        raise report.error(f"{cause}. Name the column with --columns rssi=HEADER.")
    columns.roles["rssi"] = found[0]


def _choose_aps(
    columns: Columns, named: dict[int, tuple[str, str | None]], sample: list[list[str]], report: Report
) -> None:
    headers, roles = columns.headers, columns.roles
    if "ssid" in roles and not named and not columns.aps:
        raise report.error(
            "the table has network names but no BSSIDs, and many APs can share a name. "
            f"If each name here is one AP, give --columns 'ap={headers[roles['ssid']]}'."
        )
    given = [roles.pop("rssi")] if "rssi" in roles else []
    columns.aps |= named | {index: (ap_key(headers[index]), None) for index in given}
    verdicts = {index: _has_levels(sample, index) for index in _unknown(columns) if headers[index]}
    likely = [index for index, verdict in verdicts.items() if verdict]
    if not columns.aps and (len(likely) > 1 or (likely and report.options.reader == "wide")):
        columns.aps = {
            i: (ap_key(headers[i]), None) for i, verdict in verdicts.items() if verdict is not False
        }
    elif likely:
        report.notices.append(
            f"Passed over {listed([headers[index] for index in likely])}, whose values look like dBm. "
            "To read a column as an AP, give --columns rssi=HEADER."
        )
    if not columns.aps:
        raise _unrecognised(columns, report)
    for role in ("ap", "ssid", "frequency", "last_seen", "age", "type"):
        roles.pop(role, None)


def _choose_floor(columns: Columns, sample: list[list[str]], report: Report) -> None:
    """Without a floor column, `level` or `z` is the floor if it holds whole numbers."""
    z = columns.roles.pop("z", None)
    levels = [index for index in columns.unused() if plain(columns.headers[index]) == "level"]
    candidates = levels if z is None else [*levels, z]
    for index in [] if "floor" in columns.roles else candidates:
        # A `level` may as well be the battery's.
        if all(-10 < (floor_number(row[index]) or 0) < (200 if index == z else 20) for row in sample):
            columns.roles.setdefault("floor", index)
        elif index == z and len({row[index] for row in sample}) > 1:
            report.notices.append(
                f"Column {columns.headers[index]} holds heights, not floors, and was passed over."
            )


def _unrecognised(columns: Columns, report: Report) -> Exception:
    return report.error(
        f"this does not look like a Wi-Fi log: none of the columns {listed(columns.headers)} names an AP. "
        "If it is one, name them, as in --columns bssid=HEADER,rssi=HEADER."
    )
