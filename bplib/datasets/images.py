"""Opening a benchmark's images."""

import hashlib
from pathlib import Path

from PIL import Image, ImageOps

from bplib.errors import InputError


def load_image(path: Path) -> Image.Image:
    """The image as a viewer shows it: upright, in RGB, on white where it is transparent."""
    try:
        with Image.open(path) as stored:
            return _as_rgb(ImageOps.exif_transpose(stored))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition(" '")[0]
        raise InputError(f"{path}: not a readable image ({cause})") from None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Converting would clip all above 255 to white.
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def shrunk(image: Image.Image, max_edge: int | None) -> Image.Image:
    if max_edge is None or max(image.size) <= max_edge:
        return image
    width, height = (max(1, round(edge * max_edge / max(image.size))) for edge in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)


def blank_image() -> Image.Image:
    """What a blind run sees. Some architectures accept no prompt without an image."""
    return Image.new("RGB", (448, 448), (128, 128, 128))


def image_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
