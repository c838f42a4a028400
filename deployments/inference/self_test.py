"""A small page with known words, which each replica reads before it takes any other."""

import logging
import re
from functools import cache

from PIL import Image, ImageDraw

from deployments.core.chat import Prompt
from deployments.core.geometry import Size
from deployments.core.raster import Pixels
from deployments.inference.engines.engine import Answer
from deployments.inference.models.model import Model
from deployments.results import Notice
from deployments.settings import Settings

logger = logging.getLogger("ray.serve")

LINES = (
    "The ferry leaves the north quay at nine, and reaches the island before noon.",
    "Tickets are sold on board. Children under twelve travel free with a parent.",
    "During storms the harbour closes, and every booking moves to Thursday.",
)
FAILED = Notice(
    code="unsure",
    message="The model failed its self-test at the start, so whatever it reads may be wrong. "
    "The service's log says more.",
)

_SIZE = (1280, 320)  # About 11 pt type at 192 dpi. A model that cuts images into tiles needs only one row of them.
_MAX_TOKENS = 512  # Twice what Surya needs, at a token a character.
_PASS_SHARE = 0.5  # Of the words. A sound model reads nearly all, and a broken one next to none.
_LIKELY_CAUSES = (
    "`model` does not name the family of these weights; "
    "the weights are damaged, or quantized too far; "
    "`dtype` is float16 and the model overflows it; "
    "multi-token prediction or prefix caching goes wrong on this card "
    "(try `vllm: {speculative_config: null, enable_prefix_caching: false}`); "
    "a remote server drops special tokens, or has another chat template"
)


@cache
def page(model_size: Size) -> Pixels:
    image = Image.new("L", _SIZE, "white")
    ImageDraw.Draw(image).multiline_text((100, 90), "\n".join(LINES), "black", font_size=30, spacing=14)
    return Pixels.of(image.resize(model_size, Image.Resampling.LANCZOS))


def prompt(model: Model, max_tokens: int = _MAX_TOKENS) -> Prompt:
    sampling = model.page_sampling.model_copy(update={"max_tokens": max_tokens})
    return Prompt.about(page(model.sizing.fit(_SIZE)), model.page_prompt, sampling, priority=0)


def passes(model: Model, answer: Answer, settings: Settings) -> bool:
    """Logs the verdict. With `self_test: fail`, a failure is raised."""
    if not (message := failure(model, answer)):
        logger.info("The model passed its self-test.")
    elif settings.self_test == "fail":
        raise RuntimeError(f"{message} With `self_test: warn`, the service would start.")
    else:
        logger.error("%s Every page will carry a warning.", message)
    return not message


def failure(model: Model, answer: Answer) -> str | None:
    """What to tell the operator, if most of the page's words are not in the answer."""
    blocks = model.parse_page(answer, (0, 0, *_SIZE)).blocks
    expected = _words(" ".join(LINES))
    found = expected & _words(" ".join(block.text for block in blocks))
    if len(found) >= _PASS_SHARE * len(expected):
        return None
    return (
        f"The model failed its self-test: it read {len(found)} of the {len(expected)} words of a plain page. "
        f"It answered {answer.text!r}. Likely causes: {_LIKELY_CAUSES}. `sunray doctor CONFIG` checks the machine."
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
