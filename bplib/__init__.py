"""Beyond POPE: can this vision-language benchmark score be trusted?

The names in `__all__` are the public interface. They load on first use, so importing
bplib costs nothing and never imports torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOME_OF = {
    "BplibError": "bplib.errors",
    "Evaluator": "bplib.evaluator",
    "batch_evaluate": "bplib.evaluator",
    "rank_models_by_h_total": "bplib.comparisons",
    "saturation_report": "bplib.comparisons",
    "parse_choice": "bplib.parsing",
    "parse_yes_no": "bplib.parsing",
    "MODEL_REGISTRY": "bplib.models",
    "get_model": "bplib.models",
}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'bplib' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
