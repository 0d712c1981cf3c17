"""The Canny edges that hold a redrawn picture to the original's layout."""

import cv2
import numpy as np
from PIL import Image

from bplib.errors import InputError

_LATENT_PATCH = 16
_THRESHOLDS = (100, 200)


def flux_size(picture: Image.Image) -> tuple[int, int]:
    width, height = (edge - edge % _LATENT_PATCH for edge in picture.size)
    if not width or not height:
        raise InputError(f"the picture is under {_LATENT_PATCH} pixels on a side")
    return width, height


def canny_edges(picture: Image.Image) -> Image.Image:
    """As x-flux finds them: on a copy whose short side is as long as the result's long side."""
    size = flux_size(picture)
    scale = max(size) / min(picture.size)
    width, height = (round(edge * scale) for edge in picture.size)
    scaled = cv2.resize(np.asarray(picture), (width, height), interpolation=cv2.INTER_AREA)
    padded = np.pad(scaled, [(0, -height % 64), (0, -width % 64), (0, 0)], mode="edge")
    edges = cv2.Canny(padded, *_THRESHOLDS)[:height, :width]
    return Image.fromarray(cv2.resize(edges, size, interpolation=cv2.INTER_LINEAR)).convert("RGB")
