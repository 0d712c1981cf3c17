"""Every metric with its interval, for each run or each category of questions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bplib.analysis.bootstrap import BY_RUN, N_BOOT, metrics_in_parts, score_bounds, tally_draws
from bplib.analysis.scorers import YES_NO, Scorer
from bplib.parsing import UNKNOWN
from bplib.parsing.questions import asked_object


def score_table(
    answers: pd.DataFrame,
    by: Sequence[str] = BY_RUN,
    n_boot: int = N_BOOT,
    seed: int = 0,
    scorer: Scorer = YES_NO,
) -> pd.DataFrame:
    """One row for each group: the scorer's counts, and METRIC, METRIC_low, METRIC_high."""
    keys, sums = tally_draws(answers, scorer, by, n_boot, seed)
    columns = {name: sums[name][0].astype(int) for name in scorer.counts}
    parts = defaultdict(list)
    for metrics in metrics_in_parts(sums, len(keys), scorer):
        for metric, draws in metrics.items():
            parts[metric].append(np.vstack([draws[0], score_bounds(draws)]))
    for metric, found in parts.items():
        columns[metric], columns[f"{metric}_low"], columns[f"{metric}_high"] = np.hstack(found)
    return pd.DataFrame(columns, index=keys).reset_index()


def category_scores(
    answers: pd.DataFrame,
    category: str,
    by: Sequence[str] = BY_RUN,
    n_boot: int = N_BOOT,
    seed: int = 0,
    scorer: Scorer = YES_NO,
) -> pd.DataFrame:
    """Scores for each value of the column `category`. Rows without a value are left out."""
    if category not in answers:
        answers = answers.assign(**{category: np.nan})
    scores = score_table(answers, (*by, category), n_boot, seed, scorer).dropna(subset=category)
    return scores.sort_values(category, key=lambda c: c.astype(str), kind="stable")


def with_objects(answers: pd.DataFrame) -> pd.DataFrame:
    """Adds the column `object`, read from the wording of existence questions."""
    objects = {question: asked_object(question) for question in answers["question"].unique()}
    return answers.assign(object=answers["question"].map(objects))


def most_hallucinated(
    answers: pd.DataFrame, top: int = 15, min_images: int = 5, n_boot: int = N_BOOT, seed: int = 0
) -> pd.DataFrame:
    """The absent objects most often claimed to be there, over all the models in the table.

    Ordered by the lower bound of the false-positive rate, so that a rare object does not lead
    by luck. Objects absent from fewer than `min_images` images are left out.
    """
    absent = with_objects(answers[answers["label"] == "no"]).drop_duplicates(["model", "item"])
    scores = category_scores(absent, "object", (), n_boot, seed)
    rates = pd.DataFrame(
        {
            "object": scores["object"],
            "n_images": scores["object"].map(absent.groupby("object")["image"].nunique()),
            "n_unknown": scores["n_unknown"],
            "false_positives": scores["fp"],
            "fpr": 1 - scores["tnr"],
            "fpr_low": 1 - scores["tnr_high"],
            "fpr_high": 1 - scores["tnr_low"],
        }
    )
    rates = rates[(rates["n_images"] >= min_images) & (rates["false_positives"] > 0)]
    return rates.sort_values(["fpr_low", "fpr"], ascending=False, kind="stable").head(top)


def worst_errors(answers: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """One model's wrong answers: the most confident first, then those most `peers` got right."""
    wrong = answers[(answers["answer"] != answers["label"]) & (answers["answer"] != UNKNOWN)]
    right = (peers["answer"] == peers["label"]).groupby([peers["benchmark"], peers["item"]]).mean()
    wrong = wrong.assign(
        confidence=(wrong["p_yes"] - 0.5).abs() + 0.5,
        peers_right=[
            right.get(key, np.nan) for key in zip(wrong["benchmark"], wrong["item"], strict=True)
        ],
    )
    ordered = wrong.sort_values(["confidence", "peers_right"], ascending=False, kind="stable")
    return ordered.drop_duplicates("item").reset_index(drop=True)
