import json
import re

import pytest
from PIL import Image

from bplib.paths import embedded
from tests.made_up import answered, plain_rows, write_lines
from tests.notebooks import run_notebook

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("offline")]


def scene_run(folder, name, accuracy):
    source = embedded("results/scenes/predictions/smolvlm_256m_pope_random.jsonl")
    rows = [json.loads(line) | {"p_yes": None} for line in source.read_text().splitlines()]
    rows = answered(rows, accuracy, seed=name)
    rows = [row | {"raw_answer": row["raw_answer"] + ", <script>x</script>"} for row in rows]
    return write_lines(folder / f"{name}_pope_random.jsonl", rows), rows


def test_a_method_against_its_baseline(tmp_path):
    method, rows = scene_run(tmp_path, "method", 0.95)
    baseline, _ = scene_run(tmp_path, "baseline", 0.6)
    for image in {row["image"] for row in rows}:
        (tmp_path / image).parent.mkdir(exist_ok=True)
        Image.new("RGB", (8, 8)).save(tmp_path / image)
    options = {"predictions": method, "baseline": baseline, "image_dir": tmp_path}
    report = run_notebook("07", tmp_path / "out", model="../<img src=x>", **options)

    (gain,) = report["gain"]
    assert gain["significant"] and gain["survives_repope"] and gain["beyond_yes_rate"]
    (page,) = tmp_path.rglob("*.html")
    html = page.read_text("utf-8")
    assert page.parent == tmp_path / "out"
    assert "<script" not in html and "&lt;script" in html and "&lt;img src=x&gt;" in html
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)', html)} == {"data:image"}
    assert "image/jpeg" in html and "bplib infer --model MODEL --benchmark dashb" in html


def test_other_questions_get_scores_but_no_rank(tmp_path):
    path = write_lines(tmp_path / "m_pope_random.jsonl", answered(plain_rows()))
    report = run_notebook("07", tmp_path, predictions=path)
    assert report["scores"][0]["n"] == 160 and "leaderboard" not in report
