"""A model behind an OpenAI-compatible server, such as vLLM, SGLang or a hosted API."""

import base64
import io
import logging
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL.Image import Image

from bplib.datasets.images import shrunk
from bplib.errors import BplibError, InputError, UnavailableError, require_integer
from bplib.models.base import Answer, Query, Step, View, choice_probabilities, spellings

log = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
# The client backs off exponentially between tries, and honours Retry-After.
RETRIES = 6
_TIMEOUT = openai.Timeout(300, connect=10)
_LOG_PROBABILITIES = {"logprobs": True, "top_logprobs": 20}


@dataclass(eq=False)
class EndpointModel:
    """Made by `get_model`. `source` is the name under which the server knows the model."""

    name: str
    source: str
    url: str
    engine: str
    max_image_size: int | None
    max_new_tokens: int
    concurrency: int

    def __post_init__(self) -> None:
        self.url = _checked(self.url)
        # Several rounds to a batch, so that few requests wait for its slowest one.
        self.batch_size = 8 * self.concurrency
        self._wants_log_probabilities = True
        self._length_argument = "max_tokens"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that cannot be sent in a header.")

    @property
    def provenance(self) -> dict[str, Any]:
        return {
            "checkpoint": self.source,
            "revision": None,  # The protocol does not tell.
            "endpoint": self.url,
            "engine": self.engine,
            "max_image_size": self.max_image_size,
            "decoding": "greedy",
            "max_new_tokens": self.max_new_tokens,
            "versions": {},
        }

    def check(self, prompt: str) -> None:
        """Only the server knows its control tokens."""

    def load(self) -> None:
        _ = self._client

    def prepare(self, image: Image, queries: Sequence[Query]) -> View:
        return View(image, queries, self._image_part(image))

    def answer(self, views: Sequence[View]) -> Iterator[dict[str, Answer]]:
        pool, failure = ThreadPoolExecutor(self.concurrency), None
        try:
            asked = {pool.submit(self._ask, v.inputs, q): q.key for v in views for q in v.queries}
            for future in as_completed(asked):
                if future.cancelled():
                    continue
                if (error := future.exception()) is None:
                    yield {asked[future]: future.result()}
                elif not isinstance(failure, UnavailableError):
                    failure = error
                    if isinstance(error, UnavailableError):
                        # Requests in flight may have been paid for, so they are still collected.
                        for other in asked:
                            other.cancel()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure

    def generate(
        self,
        prompt: str,
        images: Sequence[Image] = (),
        *,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> str:
        require_integer("max_tokens", max_tokens, 1)
        options = {"temperature": temperature} | ({"seed": seed} if temperature else {})
        parts = [self._image_part(image) for image in images]
        return self._text(self._complete(parts, prompt, max_tokens, options))

    def _ask(self, image: dict[str, Any], query: Query) -> Answer:
        options = {"temperature": 0} | (_LOG_PROBABILITIES if self._wants_log_probabilities else {})
        choice = self._complete([image], query.prompt, self.max_new_tokens, options)
        tokens = getattr(choice.logprobs, "content", None) or []
        steps = [_step(token, query) for token in tokens]
        return Answer(self._text(choice), choice_probabilities(steps, query))

    def _complete(
        self, images: list[dict[str, Any]], prompt: str, max_tokens: int, options: dict[str, Any]
    ) -> Any:
        messages: Any = [{"role": "user", "content": [*images, {"type": "text", "text": prompt}]}]
        length_argument = self._length_argument
        arguments: dict[str, Any] = {length_argument: max_tokens, **options}
        try:
            reply = self._client.chat.completions.create(
                model=self.source, messages=messages, **arguments
            )
        except openai.APIError as error:
            refused = getattr(error, "status_code", None) in (400, 403, 422)
            complaint = error.message.lower() if refused else ""
            if "logprobs" in options and "logprob" in complaint:
                if self._wants_log_probabilities:
                    log.warning("The server offers no log-probabilities: P(yes) stays empty.")
                self._wants_log_probabilities = False
                options = {k: v for k, v in options.items() if k not in _LOG_PROBABILITIES}
            elif length_argument == "max_tokens" and "max_completion_tokens" in complaint:
                self._length_argument = "max_completion_tokens"
            else:
                raise self._explained(error) from None
            return self._complete(images, prompt, max_tokens, options)
        if not getattr(reply, "choices", None):
            raise BplibError(f"{self.url} did not send a chat completion")
        return reply.choices[0]

    def _text(self, choice: Any) -> str:
        message = choice.message
        text = message and (message.content or message.refusal or "").strip()
        if not text and (not message or choice.finish_reason != "stop"):
            advice = "; raise --max-new-tokens" if choice.finish_reason == "length" else ""
            raise BplibError(
                f"the reply has no text (finish reason {choice.finish_reason}){advice}"
            )
        return self._without_key(text)

    def _explained(self, error: openai.APIError) -> BplibError:
        status = getattr(error, "status_code", None)
        if isinstance(error, openai.APIConnectionError):
            return UnavailableError(f"{self.url} does not answer. Is the server running?")
        said = f"{self.url} answered {status}: {self._without_key(str(error.body))[:300]}"
        advice = {
            401: f"Check the key in {KEY_VARIABLE}.",
            403: f"Check the key in {KEY_VARIABLE}.",
            404: f"Check the address (most end in /v1), and that it serves {self.source}.",
            429: "It is still over its limit after backing off; lower --batch-size.",
        }.get(status or 0)
        return UnavailableError(f"{said}\n{advice}") if advice else BplibError(said)

    def _without_key(self, text: str) -> str:
        # Servers echo a wrong key. A placeholder such as "no" or "EMPTY" is not a secret.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _image_part(self, image: Image) -> dict[str, Any]:
        # Lossless, so that the server sees the pixels that a local model would.
        content = io.BytesIO()
        shrunk(image, self.max_image_size).save(content, "PNG", compress_level=3)
        encoded = base64.b64encode(content.getvalue()).decode()
        return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded}"}}

    @cached_property
    def _client(self) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=self.url, api_key=self._key or "none", max_retries=RETRIES, timeout=_TIMEOUT
        )


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The endpoint must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The endpoint's address is recorded with the run, so it cannot hold a login or a "
            f"query. Put the key in {KEY_VARIABLE}."
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _step(token: Any, query: Query) -> Step:
    """A choice that is not among the server's top tokens counts as impossible."""
    top = token.top_logprobs or []
    scores = {}
    for choice in query.choices:
        mass = sum(math.exp(t.logprob) for t in top if t.token.strip() in spellings(choice))
        if mass:
            scores[choice] = math.log(mass)
    return Step(token.token, scores)
