import numpy as np
import pytest
from PIL import Image

from bplib.datasets.images import load_image, shrunk
from bplib.errors import InputError


@pytest.mark.parametrize(
    ("image", "name", "colour"),
    [
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "a.jpg", (255, 0, 0)),
        (Image.new("L", (8, 8), 100), "a.jpg", (100, 100, 100)),
        (Image.new("1", (8, 8), 1), "a.png", (255, 255, 255)),
        (Image.new("I;16", (8, 8), 25700), "a.png", (100, 100, 100)),
        (Image.new("RGB", (8, 8), "blue").quantize(), "a.gif", (0, 0, 255)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "a.png", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "a.png", (127, 127, 127)),
    ],
)
def test_every_mode_looks_as_it_does_in_a_viewer(image, name, colour, tmp_path):
    image.save(tmp_path / name)
    loaded = load_image(tmp_path / name)
    assert loaded.mode == "RGB"
    assert loaded.getpixel((4, 4)) == pytest.approx(colour, abs=2)


def test_exif_rotation_is_applied(tmp_path):
    image, exif = Image.new("RGB", (32, 16)), Image.Exif()
    image.paste("white", (0, 0, 16, 16))
    exif[0x0112] = 6  # Turn a quarter clockwise: the left half goes to the top.
    image.save(tmp_path / "a.jpg", exif=exif)
    pixels = np.asarray(load_image(tmp_path / "a.jpg"))
    assert pixels.shape == (32, 16, 3)
    assert pixels[4].min() > 240 and pixels[28].max() < 15


@pytest.mark.parametrize("keep", [0, 10, 700])
def test_a_cut_off_image_is_an_error(keep, tmp_path):
    path = tmp_path / "a.jpg"
    Image.radial_gradient("L").save(path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"a\.jpg: not a readable image"):
        load_image(path)


def test_shrinking_keeps_the_shape_and_never_enlarges():
    assert shrunk(Image.new("RGB", (400, 100)), 200).size == (200, 50)
    assert shrunk(Image.new("RGB", (4000, 1)), 200).size == (200, 1)
    assert shrunk(Image.new("RGB", (40, 10)), 200).size == (40, 10)
