"""Beyond POPE: can this vision-language benchmark score be trusted?

The names in `__all__` are the public interface. They load on first use, so importing
bplib costs nothing and never imports torch.
"""

from bplib.public import lazy_names

__version__ = "0.1.0"
__all__, __getattr__ = lazy_names(
    {
        "errors": "BplibError",
        "parsing": "parse_choice parse_yes_no",
        "scoring.evaluator": "Evaluator batch_evaluate",
        "predictions.load": "load_answers",
        "report.comparison": "compare",
        "scoring.leaderboards": "rank_models_by_h_total saturation_report",
        "models": "MODEL_REGISTRY get_model",
        "inference": "infer",
    }
)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
