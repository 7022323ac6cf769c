"""Turns an uploaded picture into a small avatar that holds nothing but its pixels."""

import threading
import warnings
from io import BytesIO

from django.core.exceptions import ValidationError
from django.core.files import File
from PIL import Image, ImageOps

from newskg.web.limits import AVATAR_BYTES, AVATAR_PIXELS

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
SIDE = 192

# One picture is decoded at a time, because a small file can expand to hundreds of megabytes.
_decode_lock = threading.Lock()
# Our limit on pixels is lower than Pillow's, and gives the reader a message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def checked_avatar(upload: File) -> bytes:
    """Re-encode an upload as a square WebP. This drops EXIF data and any hidden script."""
    if upload.size > AVATAR_BYTES:
        raise ValidationError(f"A picture may be up to {AVATAR_BYTES // 2**20} MB.")
    too_large = ValidationError(f"A picture may have up to {AVATAR_PIXELS // 10**6} megapixels.")
    try:
        with _decode_lock, Image.open(upload, formats=FORMATS) as image:
            if image.width * image.height > AVATAR_PIXELS:
                raise too_large
            image.draft(None, (2 * SIDE, 2 * SIDE))
            ImageOps.exif_transpose(image, in_place=True)
            square = ImageOps.fit(image.convert("RGBA"), (SIDE, SIDE))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise ValidationError("That is not a JPEG, PNG, WebP or GIF picture.") from None
    square.info.clear()
    encoded = BytesIO()
    square.save(encoded, "WEBP", quality=85)
    return encoded.getvalue()
