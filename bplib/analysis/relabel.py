"""The same answers under corrected labels."""

from collections.abc import Mapping

import pandas as pd

from bplib.datasets.names import POPE, REPOPE, RESCORED, SPLITS


def relabel(answers: pd.DataFrame, corrected: pd.DataFrame) -> pd.DataFrame:
    """The answers to the questions that `corrected` keeps, with its labels. Joined on `item`."""
    labels = corrected.drop_duplicates("item").set_index("item")["label"]
    return answers.assign(label=answers["item"].map(labels)).dropna(subset="label")


def with_rescored(answers: pd.DataFrame, questions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Adds the benchmarks rescored_SPLIT: each POPE run's answers under RePOPE's labels."""
    rescored = [
        relabel(answers[answers["benchmark"] == pope], questions[repope]).assign(benchmark=name)
        for pope, repope, name in zip(POPE, REPOPE, RESCORED, strict=True)
        if repope in questions
    ]
    return pd.concat([answers, *rescored], ignore_index=True)


def label_changes(questions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each split, how many of POPE's labels RePOPE turned round or removed."""
    rows = []
    for split, pope, repope in zip(SPLITS, POPE, REPOPE, strict=True):
        if pope not in questions or repope not in questions:
            continue
        old = questions[pope]["label"]
        new = relabel(questions[pope], questions[repope])["label"].reindex(old.index)
        rows.append(
            {
                "split": split,
                "n": len(old),
                "kept": int(new.notna().sum()),
                "yes_to_no": int(((old == "yes") & (new == "no")).sum()),
                "no_to_yes": int(((old == "no") & (new == "yes")).sum()),
                "yes_removed": int(((old == "yes") & new.isna()).sum()),
                "no_removed": int(((old == "no") & new.isna()).sum()),
            }
        )
    return pd.DataFrame(rows)
