"""One spelling for each access point."""

import re

_BYTES = r"[0-9a-f]{2}(?:[:\-_. ][0-9a-f]{2}){5}"
_GROUPS = r"[0-9a-f]{12}|[0-9a-f]{4}(?:[.:-][0-9a-f]{4}){2}|[0-9a-f]{6}[:-][0-9a-f]{6}"
_MAC = re.compile(f"{_BYTES}|{_GROUPS}", re.IGNORECASE)
# macOS and the BSDs leave out each byte's leading zero.
_SHORT_MAC = re.compile(r"[0-9a-f]{1,2}(:[0-9a-f]{1,2}){5}", re.IGNORECASE)
_KEY = re.compile(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}")
_WORD = r"(?<![0-9a-z])(?:{})(?![0-9a-z])"

PLACEHOLDERS = ("02:00:00:00:00:00", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff")
"""What a phone reports when it withholds the address."""


def ap_key(text: str) -> str:
    """A MAC address in any notation as `aa:bb:cc:dd:ee:ff`; any other name, trimmed."""
    text = text.strip()
    if _KEY.fullmatch(text):
        return text
    if _SHORT_MAC.fullmatch(text):
        return ":".join(byte.zfill(2) for byte in text.lower().split(":"))
    if _MAC.fullmatch(text):
        return bytes.fromhex(re.sub(r"[\W_]", "", text)).hex(":")
    return text


def is_mac(text: str) -> bool:
    return _KEY.fullmatch(ap_key(text)) is not None


def find_mac(text: str) -> re.Match[str] | None:
    """The MAC address within a longer text, such as `wifi-<mac>` or `<mac> (<ssid>)`."""
    # Colons first: in `ab-00:11:22:33:44:55` the mixed notation would start at `ab`.
    for notation in (_SHORT_MAC, _MAC):
        if found := re.search(_WORD.format(notation.pattern), text, re.IGNORECASE):
            return found
    return None
