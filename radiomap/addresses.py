"""One spelling for each access point."""

import re

_MAC = re.compile(
    r"[0-9a-f]{12}|[0-9a-f]{2}([:\-_. ][0-9a-f]{2}){5}|[0-9a-f]{4}([.:-][0-9a-f]{4}){2}|[0-9a-f]{6}[:-][0-9a-f]{6}",
    re.IGNORECASE,
)
# macOS and the BSDs leave out each byte's leading zero.
_SHORT_MAC = re.compile(r"[0-9a-f]{1,2}(:[0-9a-f]{1,2}){5}", re.IGNORECASE)


def ap_key(text: str) -> str:
    """A MAC address in any notation as `aa:bb:cc:dd:ee:ff`; any other name, trimmed."""
    text = text.strip()
    if _SHORT_MAC.fullmatch(text):
        return ":".join(byte.zfill(2) for byte in text.lower().split(":"))
    if _MAC.fullmatch(text):
        return bytes.fromhex(re.sub(r"[\W_]", "", text)).hex(":")
    return text
