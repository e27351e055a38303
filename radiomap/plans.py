"""Checking and opening the image of a floor plan."""

import io
import math
import warnings

from PIL import Image, ImageOps

from radiomap.errors import RadioMapError
from radiomap.records import Plan

MAX_BYTES = 20_000_000
MAX_PIXELS = 50_000_000
_FARTHEST_M = 1e8
# No SVG: it can carry scripts, and the web page serves these bytes.
_MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}


def checked_plan(
    floor: int | None, image: bytes, metres_per_pixel: float, origin_px: tuple[float, float] | None
) -> Plan:
    if not 1e-4 <= metres_per_pixel <= 100:
        raise RadioMapError("A plan's scale lies between 0.0001 and 100 metres per pixel.")
    if origin_px and not math.hypot(*origin_px) * metres_per_pixel <= _FARTHEST_M:
        raise RadioMapError(
            "A plan's origin is the pixel, from the top left, where (0, 0) lies. This is too far off."
        )
    picture, media_type = decode(image)
    origin_px = origin_px or (0.0, float(picture.height))
    return Plan(floor, media_type, picture.width, picture.height, metres_per_pixel, origin_px, image)


def decode(image: bytes) -> tuple[Image.Image, str]:
    """The picture, turned upright as a browser shows it, and its media type."""
    too_large = RadioMapError(
        f"A plan may have {MAX_BYTES // 10**6} MB and {MAX_PIXELS // 10**6} million pixels. Scale it down."
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(image), formats=("PNG", "JPEG", "WEBP"))
            if len(image) > MAX_BYTES or picture.width * picture.height > MAX_PIXELS:
                raise too_large
            return ImageOps.exif_transpose(picture), _MEDIA_TYPES[picture.format or ""]
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise RadioMapError(
            "The plan is not a whole PNG, JPEG or WebP image. Save it as one of those."
        ) from None
