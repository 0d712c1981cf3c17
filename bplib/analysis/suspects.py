"""Labels that most models oppose. That orders a review; it is no ground for relabelling."""

import pandas as pd

from bplib.parsing import UNKNOWN

FEWEST_RUNS = 3
_QUESTION = ["benchmark", "item", "label"]


def suspect_table(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each question that three or more models answered, the most suspect first.

    Of two with the same share, that with more votes for one other answer comes first.
    """
    votes = answers[answers["answer"] != UNKNOWN].drop_duplicates(["model", *_QUESTION])
    votes = votes.assign(opposed=votes["answer"] != votes["label"])
    table = votes.groupby(_QUESTION, sort=False).agg(
        image=("image", "first"),
        question=("question", "first"),
        n_runs=("opposed", "size"),
        share_opposed=("opposed", "mean"),
    )
    rivals = votes[votes["opposed"]].value_counts([*_QUESTION, "answer"]).reset_index("answer")
    rivals = rivals[~rivals.index.duplicated()].set_axis(["rival", "n_for_rival"], axis=1)
    table = table[table["n_runs"] >= FEWEST_RUNS].join(rivals).reset_index()
    table["n_for_rival"] = table["n_for_rival"].fillna(0).astype(int)
    order = ["share_opposed", "n_for_rival"]
    return table.sort_values(order, ascending=False, kind="stable", ignore_index=True)
