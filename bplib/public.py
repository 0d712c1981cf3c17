"""Public names that load on first use, and the module names that earlier releases gave out."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Released notebooks and documented imports name the module on the left. It has all that the
# modules on the right have.
_MOVED = {
    "analysis.claims": "paper.claims",
    "analysis.h_total": "scoring.h_total",
    "analysis.metrics": "analysis.scorers",
    "analysis.relabel": "scoring.rescore",
    "analysis.saturation": "analysis.ranking",
    "contamination.baselines": "contamination.detect.baselines",
    "contamination.experiment": "paper.leak.experiment",
    "contamination.export": "contamination.perturb.export",
    "contamination.findings": "paper.leak.findings",
    "contamination.methods": "contamination.perturb.methods",
    "contamination.review": "contamination.perturb.review",
    "contamination.simulation": "contamination.detect.simulation",
    "datasets.benchmarks": "datasets.questions",
    "datasets.names": "benchmarks.pope benchmarks.xpope benchmarks.catalogue",
    "datasets.scenes": "builders.scenes",
    "formatting": "report.formats",
    "inference.speed": "",
    "inference.speed.measure": "paper.speed",
    "inference.speed.results": "paper.toolkit",
    "inference.toolkit": "paper.toolkit errors records",
    "paper.page": "report.page",
    "plots": "",
    "plots.bump": "report.plots.profiles",
    "plots.contamination": "report.plots.contamination",
    "plots.radar": "report.plots.profiles",
    "plots.speed": "paper.toolkit",
    "report_card": "",
    "report_card.contamination": "report.card.sections",
    "report_card.sections": "report.card.sections report.card.gain",
    "study": "scoring.studies",
    **{f"plots.{m}": f"report.plots.{m}" for m in ("intervals", "scatter", "style")},
    **{f"report_card.{m}": f"report.card.{m}" for m in ("errors", "subject")},
}
_RENAMED = {"BENCHMARKS": "ALL"}


def lazy_names(names_in: Mapping[str, str]) -> tuple[list[str], Callable[[str], Any]]:
    """A module's `__all__` and `__getattr__`, from the names that each module of bplib supplies."""
    home_of = {name: home for home, names in names_in.items() for name in names.split()}

    def load(name: str) -> Any:
        if name not in home_of:
            raise AttributeError(f"bplib has no {name!r} here")
        return getattr(import_module(f"bplib.{home_of[name]}"), name)

    return list(home_of), load


class _MovedModules:
    """Python asks this finder last, so only for a module that has no file."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        moved = name.startswith("bplib.") and name.removeprefix("bplib.") in _MOVED
        return ModuleSpec(name, self, is_package=True) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        found: dict[str, Any] = {}
        for home in _MOVED[module.__name__.removeprefix("bplib.")].split():
            found |= vars(import_module(f"bplib.{home}"))
        found |= {old: found[new] for old, new in _RENAMED.items() if new in found}
        vars(module).update({name: found[name] for name in found if not name.startswith("_")})


sys.meta_path.append(_MovedModules())
