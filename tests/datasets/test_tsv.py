import base64
import io

import pandas as pd
import pytest
from PIL import Image

from bplib.datasets.tsv import read_tsv, write_tsv
from bplib.errors import InputError
from bplib.records import Question

HEADER = "index\tquestion\tA\tB\tanswer\timage\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BPLIB_CACHE", str(tmp_path / "cache"))


def png(colour, side=4):
    Image.new("RGB", (side, side), colour).save(buffer := io.BytesIO(), "PNG", compress_level=0)
    return buffer.getvalue()


def encoded(colour, side=4):
    return base64.b64encode(png(colour, side)).decode()


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "set.tsv").write_bytes(text.encode(encoding))
    return read_tsv(tmp_path / "set.tsv", **options)


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_references_long_cells_several_lines_and_none(tmp_path, ending, encoding):
    rows = (
        '1\t"Two\nlines, a\ttab and ""quotes"""\tNone\tnan\tA\t2\n\n'
        f"2\tWhich?\t\t007\tb\t{encoded('red', 300)}\n"
        f"x3\tA dog?\t\t\tYes\t['{encoded('blue')}']\n"
    )
    questions, folder = read(tmp_path, (HEADER + rows).replace("\n", ending), encoding)
    assert [(q.question_id, q.question, q.label, q.options) for q in questions] == [
        (1, 'Two\nlines, a\ttab and "quotes"', "A", {"A": "None", "B": "nan"}),
        (2, "Which?", "B", {"B": "007"}),
        ("x3", "A dog?", "yes", None),
    ]
    contents = [(folder / question.image).read_bytes() for question in questions]
    assert contents == [png("red", 300), png("red", 300), png("blue")]


def test_paths_are_found_beside_the_table_or_in_the_users_folder(tmp_path):
    table = "Index\tQuestion\tAnswer\tImage path\n0\tA dog?\tNo\t{}\n"
    usual = tmp_path / "images/set"
    (usual / "pets").mkdir(parents=True)
    (usual / "pets/0.png").write_bytes(png("red"))
    for cell, image_dir in [
        ("pets/0.png", None),
        (usual / "pets/0.png", None),
        ("/home/author/pets/0.png", usual),
        (r"C:\data\0.png", usual / "pets"),
    ]:
        [question], folder = read(tmp_path, table.format(cell), image_dir=image_dir)
        assert folder / question.image == usual / "pets/0.png"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Which?\tred\tblue\tC\t0", "the answer 'C' is not one of A, B"),
        ("Why?\t\t\tBecause\t0", "is not one of yes, no"),
        ("Which?\tred\tblue\tA\t", "it has no image"),
        ("Which?\tred\tblue\tA\t9", "the image of row '9', which has none"),
        ("Which?\tred\tblue\tA\t" + "x" * 80, "not a picture in base64"),
        (f"Which?\tred\tblue\tA\t{[encoded('red')] * 2}", "it lists 2 images"),
        (f"Which?\tred\tblue\tA\t[print('{'x' * 80}')]", "list of images is not readable"),
    ],
    ids=range(7),
)
def test_a_faulty_row_is_left_out_aloud(tmp_path, caplog, row, cause):
    questions, _ = read(tmp_path, f"{HEADER}0\tWhich?\tred\tblue\tA\t{encoded('red')}\n1\t{row}\n")
    assert len(questions) == 1
    assert "index 1: " in caplog.text
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("index\tquestion\timage\n0\ta\t1\n", "Missing columns: answer"),
        (HEADER, "has no rows"),
        (HEADER + "0\ta\tb\tc\tA\t1\n" * 2, "line 3: index 0 is already on line 2"),
        (HEADER + "0\ta\tb\tc\tA\t1\tmore\n", "line 2: 7 cells, but the header has 6"),
        (HEADER + '0\t"open\tb\tc\tA\t1\n1\ta\n', "quotation mark is out of place"),
        (HEADER + "0\ta\tb\tc\tA\t1\n", "no row is a yes/no or multiple-choice question"),
    ],
)
def test_a_broken_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_what_is_written_reads_back(tmp_path):
    (tmp_path / "a.png").write_bytes(png("red"))
    questions = [
        Question(5, "a.png", 'One\n"two"\tthree', "C", {"A": "None", "C": "ü"}, {"hint": "Look."}),
        Question(6, "a.png", "A dog?", "no"),
    ]
    write_tsv(tmp_path / "out.tsv", questions, tmp_path)
    again, folder = read_tsv(tmp_path / "out.tsv")
    for ours, theirs in zip(questions, again, strict=True):
        assert theirs.to_row() == ours.to_row() | {"image": theirs.image}
        assert (folder / theirs.image).read_bytes() == png("red")
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")  # As VLMEvalKit reads it.
    assert table["image"].tolist() == [encoded("red"), str(table["index"][0])]
    assert table["answer"].tolist() == ["C", "No"]
