"""What the name at the head of a column says."""

import re
import unicodedata
from functools import lru_cache

from radiomap.addresses import ap_key, find_mac
from radiomap.readers.values import label

# Headers without case, punctuation and units. Where a table has several for one role, the earliest wins.
SPELLINGS = {
    "ap": "bssid bsid apbssid wifibssid apmac apmacaddress macaddressofap wifimac ap macaddress macaddr mac "
    "macid accesspoint apid wifiid wap apname address",
    "rssi": "rssi rss wifirssi wifirss signalstrength signallevel strength signal dbm rssivalue rssvalue "
    "rssilevel receivedsignalstrength power pwr level",
    "ssid": "ssid essid wifissid networkname wifiname network",
    "frequency": "frequency freq primaryfrequency wififrequency channelfrequency",
    "scan": "scan scanid scanno scannumber scannum scanindex scanidx scancount sampleid sample sampleno "
    "samplenumber fingerprintid fingerprint measurementid measurement filename file sourcefile",
    "id": "id count counter round iteration seq",
    "time": "timestamp scantime scantimestamp datetime time devicetime unixtime epoch utc timeutc firstseen "
    "systemtime currenttime recordedat createdat ts t",
    "date": "date",
    "uptime": "uptime elapsed elapsedtime secondselapsed elapsedrealtime",
    "last_seen": "lastseen lastseentimestamp lastseentime lastheard",
    "age": "age",
    "device": "device deviceid devicename phoneid phone devicemodel phonemodel model deviceserialnumber",
    "trajectory": "trajectory trajectoryid walk walkid track trackid trace traceid pathid path route",
    "x": "x xcoordinate xcoord coordx coordinatex posx xpos positionx xposition locx locationx refx "
    "gridx mapx truex gtx xaxis easting ecoord",
    "y": "y ycoordinate ycoord coordy coordinatey posy ypos positiony yposition locy locationy refy "
    "gridy mapy truey gty yaxis northing ncoord",
    "longitude": "longitude lon lng long currentlongitude gpslongitude",
    "latitude": "latitude lat currentlatitude gpslatitude",
    "floor": "floor floorid floornumber floorno floorlevel floorname storey",
    "z": "z zcoordinate zcoord coordz posz",
    "place": "place placename room roomname roomid location locationname locationid point pointname pointid "
    "referencepoint rp rpid mark waypoint label zone area position cell",
    "type": "type",
}
_ROLES = {name: (role, rank) for role, names in SPELLINGS.items() for rank, name in enumerate(names.split())}
_UNIT = re.compile(
    r"(?:in)?(?:dbm?|[mg]hz|[mun]?s|sec|seconds|millis|micros|nanos|m|meters|metres|deg|degrees)$"
)
_NUMBERED = re.compile(
    r"(?<![a-z])(?:w?ap|mac|bssid|wifi|rssi?|router|beacon|(?:wifi)?access ?point)[ _#-]?\d+", re.I
)
_LEVEL_SUFFIX = re.compile(r"(?<=\d)[ _-]*(?:rssi?|level|signal)?[ _]*(?:[(\[]?dbm[)\]]?)?$", re.I)
_NOT_A_LEVEL = {"rtt", "ftm", "range", "distance", "freq", "frequency", "channel", "std", "ssid", "age"}
_NOT_A_LEVEL |= {"timestamp", "bluetooth", "ble"}
OTHER_MEASURE = re.compile(
    r"(?<![a-z])(?:rtt|ftm|tof|range|dist|freq|chan|std|var|snr|noise|n?los\b|mag|acc|gyr|ori|azim|pitch|roll|yaw|"
    r"head|angle|rot|alt|rsr[pq]|ssid\b|name\b|age\b|time|[xyz](?![a-z]))",
    re.I,
)


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).lower())


@lru_cache(maxsize=4096)
def role_of(header: str) -> tuple[str, int] | None:
    """The role that a header names, and its rank among the role's spellings."""
    name = plain(re.sub(r"[(\[][^(\[]*[)\]]\s*$", "", header[:80]))
    if name in _ROLES:
        return _ROLES[name]
    return next(
        (_ROLES[name[:i]] for i in range(len(name), 0, -1) if name[:i] in _ROLES and _UNIT.match(name, i)),
        None,
    )


@lru_cache(maxsize=4096)
def ap_of(header: str) -> tuple[str, str | None] | None:
    """The AP and SSID in a wide table's header, unless the column holds something other than levels."""
    if len(header) > 200:
        return None
    if mac := find_mac(
        re.sub(r"^X(?=\d)", " ", header)
    ):  # R puts an X before a name that starts with a digit.
        ssid = re.fullmatch(r"\s*\((.*)\)", header[mac.end() :])
        if ssid and ssid[1].lower() not in ("dbm", "rtt"):
            return ap_key(mac[0]), label(ssid[1])
        words = re.findall("[a-z]+", header.replace(mac[0], " ").lower())
        return None if _NOT_A_LEVEL.intersection(words) else (ap_key(mac[0]), None)
    if _NUMBERED.search(header) and not OTHER_MEASURE.search(header):
        return _LEVEL_SUFFIX.sub("", header), None
    return None
