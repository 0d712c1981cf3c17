"""What every back end takes and gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol

from PIL.Image import Image

from bplib.errors import UnavailableError


@dataclass(frozen=True, slots=True)
class Query:
    """`prompt` is what the model reads. The question and options tell when it has answered."""

    key: str
    prompt: str
    question: str
    options: Mapping[str, str] | None = None

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.options or ("yes", "no"))


@dataclass(frozen=True, slots=True)
class Answer:
    """`probabilities` covers the query's choices and sums to 1, where the back end has them."""

    text: str
    probabilities: dict[str, float] | None


@dataclass(frozen=True)
class View:
    """One image with its queries. `inputs` is what the back end made of the image."""

    image: Image
    queries: Sequence[Query]
    inputs: Any = None


class Model(Protocol):
    name: str
    # Images are taken together until they have this many questions.
    batch_size: int

    @property
    def engine(self) -> str:
        """shared, plain, or deduplicated: a call for each distinct question."""

    @property
    def provenance(self) -> dict[str, Any]:
        """Everything about the model that can change an answer. Loads no weights."""

    def check(self, prompt: str) -> None:
        """Raise InputError for a prompt that the model would not read as it is written."""

    def load(self) -> None:
        """Get ready to answer, or raise an error that says what to do."""

    def prepare(self, image: Image, queries: Sequence[Query]) -> View:
        """The work that needs no weights, which another thread can do ahead."""

    def answer(self, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
        """Yield answers by their query's key, as they arrive."""

    def generate(
        self,
        prompt: str,
        images: Sequence[Image] = (),
        *,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> str:
        """Free text about the images. Greedy at temperature 0."""


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UnavailableError(
            f"This needs {', '.join(missing)}. Use ./run, whose environment has everything, or "
            f"install the extra from the project's folder: pip install '.[{extra}]'"
        )
