"""However a survey is saved it reads the same, and however it is damaged the reader stays in control."""

import csv
import gzip
import io
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from radiomap.errors import LogError

seeded = settings(derandomize=True, deadline=None, max_examples=120, database=None)
MACS = [bytes([0xA4, 0x0B, index, 0x1F, 0x02, 0xE0]) for index in range(5)]
SPELLINGS = [
    lambda mac: mac.hex(":"),
    lambda mac: mac.hex("-").upper(),
    bytes.hex,
    lambda mac: mac.hex(".", 2),
]
CLOCKS = [str, lambda s: f"{s}000", lambda s: datetime.fromtimestamp(s, UTC).strftime("%d.%m.%Y %H:%M:%S")]

surveys = st.lists(
    st.tuples(
        st.integers(-400, 400).map(lambda quarters: quarters / 4),
        st.sampled_from(["hall", "Café, back", 'the "lab"', "会议室"]),
        st.dictionaries(st.sampled_from(MACS), st.integers(-84, -20), min_size=1),
    ),
    min_size=1,
    max_size=6,
)


@st.composite
def saved(draw, survey):
    separator, spell, clock = (draw(st.sampled_from(choices)) for choices in (",;\t|", SPELLINGS, CLOCKS))
    point = draw(st.sampled_from(".,"))
    level = draw(st.sampled_from(["{}", "{} dBm", "{}.0"])).format
    labels = [
        [clock(1700000000 + 5 * n), str(x).replace(".", point), "2", place]
        for n, (x, place, _) in enumerate(survey)
    ]
    header = draw(
        st.sampled_from([["timestamp", "x", "y", "place"], ["Time ", "Pos X (m)", "Pos Y (m)", "ROOM"]])
    )
    if draw(st.booleans()):
        fill = draw(st.sampled_from(["", "NA", "100", "-200"]))
        levels = [[level(heard[mac]) if mac in heard else fill for mac in MACS] for _, _, heard in survey]
        rows = [header + [spell(mac) for mac in MACS], *(a + b for a, b in zip(labels, levels, strict=True))]
    else:
        rows = [header + draw(st.sampled_from([["bssid", "rssi"], ["MAC address", "Signal (dBm)"]]))]
        for scan, (_, _, heard) in zip(labels, survey, strict=True):
            rows += [[*scan, spell(mac), level(rss)] for mac, rss in heard.items()]
    order = draw(st.permutations(range(len(rows[0]))))
    rows = [[row[index] for index in order] for row in rows]
    rows.insert(draw(st.integers(1, len(rows))), [""] * draw(st.sampled_from([0, len(order)])))
    out, line_end = io.StringIO(), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    title = draw(st.sampled_from([[], [["Survey of floor 2"], []]]))
    csv.writer(out, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(title + rows)
    text = out.getvalue().removesuffix(draw(st.sampled_from(["", line_end])))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return gzip.compress(data, mtime=0) if draw(st.booleans()) else data


@seeded
@given(surveys, st.data())
def test_any_way_of_saving_reads_the_same(read, survey, data):
    result = read(data.draw(saved(survey)))
    assert result.heard == [{mac.hex(":"): rss for mac, rss in heard.items()} for _, _, heard in survey]
    assert result.table["time_ms", "x", "y", "place"].rows() == [
        (1700000000000 + 5000 * n, x, 2, place) for n, (x, place, _) in enumerate(survey)
    ]


SAMPLES = [
    "scan,time,x,y,ssid,bssid,rssi\n1,1700000000,1,2,n,@A,-50\n1,1700000000,1,2,n,@B,-60\n",
    "room,AP1,AP2\nhall,-50,100\nlab,-55,-65\n",
    "1574131096000\tTYPE_WAYPOINT\t1\t2\n1574131096000\tTYPE_WIFI\tn\t@A\t-50\t2437\t1574131095000\n",
    "POSI;1.0;1;49.4610;11.1110;0;100\nWIFI;1.0;500.0;n;@A;2417;-50\n",
    "1360149185944 17.5 3.25 @A -68\n1360149185944 17.5 3.25 @B -60\n",
    '{"d":"p","l":"hall","t":1520424248897,"s":{"wifi":{"@A":-61}}}\n',
    '[{"bssid":"@A","rssi":-50,"timestamp":9000}]\n',
    "  BSSID  Frequency  RSSI  Age(sec)  SSID  Flags\n  @A  2412  -46  1.5  n  [ESS]\n",
]
damage = st.tuples(st.integers(0, 100), st.integers(0, 12), st.text(',;\t "\n\r-.0e9:[{\0é', max_size=3))


@settings(seeded, max_examples=400)
@given(st.sampled_from(SAMPLES), st.lists(damage, min_size=1, max_size=3), st.booleans())
def test_damage_gives_a_plain_message_or_sound_scans(read, text, damages, skip_bad_rows):
    for start, length, junk in damages:
        text = text[:start] + junk + text[start + length :]
    try:
        result = read(text, skip_bad_rows=skip_bad_rows)
    except LogError as error:
        assert str(error).startswith("standard input: ")
        assert "\n" not in str(error)
    else:
        assert all(-120 < rss <= 0 for rss in result["rss_dbm"])
        assert sum(map(len, result.heard)) == len(result.readings)
        assert result["scan"] == sorted(result["scan"])
