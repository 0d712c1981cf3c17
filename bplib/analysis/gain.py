"""Whether a method beats its baseline, and whether the gain is what it seems."""

import pandas as pd

from bplib.analysis.bootstrap import N_BOOT, interval, metric_draws, paired_draws
from bplib.analysis.ranking import holm_tests
from bplib.datasets.names import POPE, RESCORED


def gain_over_baseline(
    method: pd.DataFrame,
    baseline: pd.DataFrame,
    metric: str = "f1",
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> pd.DataFrame:
    """For each benchmark, on the questions both answered: the gain and three verdicts on it.

    `significant` is for a difference either way. `survives_repope` and `beyond_yes_rate` need a
    significant rise in the re-scored metric and in d′. Each kind of test is one Holm family.
    """
    keys = ["benchmark", "item", "label"]
    sides = [t[t["options"].isna()].drop_duplicates(keys) for t in (method, baseline)]
    both = pd.concat([sides[0].assign(model="method"), sides[1].assign(model="baseline")])
    both = both[both.duplicated(keys, keep=False)]
    benchmarks = [name for name in both["benchmark"].unique() if name not in RESCORED]
    counterpart = dict(zip(POPE, RESCORED, strict=True))

    def differences(of: str, names: list[str]) -> dict[str, pd.Series]:
        draws = metric_draws(both, of, n_boot=n_boot, seed=seed)
        paired = {name: paired_draws(draws, [name])[0] for name in names}
        return {name: d["method"] - d["baseline"] for name, d in paired.items() if d.shape[1] == 2}

    def tests(found: dict[str, pd.Series]) -> pd.DataFrame:
        labelled = (({"benchmark": name}, draws) for name, draws in found.items())
        return holm_tests(labelled, ["benchmark"]).set_index("benchmark")

    def rises(found: dict[str, pd.Series]) -> dict[str, bool]:
        table = tests(found)
        return (table["significant"] & (table["difference"] > 0)).to_dict()

    gains, sight = differences(metric, benchmarks), differences("d_prime", benchmarks)
    rescored = differences(metric, [counterpart[name] for name in benchmarks if name in POPE])
    yes_rates, main = differences("yes_rate", benchmarks), tests(gains)
    survives, sharper, undefined = rises(rescored), rises(sight), pd.Series([float("nan")] * 2)
    return pd.DataFrame(
        {"benchmark": name, "n": int((both["benchmark"] == name).sum()) // 2}
        | interval(gain, "gain")
        | {"p_holm": main.loc[name, "p_holm"], "significant": main.loc[name, "significant"]}
        | interval(rescored.get(counterpart.get(name, ""), undefined), "repope_gain")
        | {"survives_repope": survives.get(counterpart.get(name, ""))}
        | interval(yes_rates.get(name, undefined), "yes_rate_change")
        | interval(sight.get(name, undefined), "d_prime_change")
        | {"beyond_yes_rate": sharper.get(name, False)}
        for name, gain in gains.items()
    )
