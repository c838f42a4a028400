"""`make orientation` trains the network that says which way up print is. It never sees a real page.

The words are those of the system's message catalogues, set in its fonts, and spoilt as a scanner would spoil them.
The shipped one had Debian 12's fonts-{noto-core,noto-cjk,liberation,dejavu,urw-base35,freefont-ttf,comic-neue,
dkg-handwriting,ipafont-gothic}.
"""

import gettext
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from torch import nn

from deployments.rasterizer.orientation import NETWORK, PATCH, levelled

_LATIN = ["en_GB", "de", "fr", "es", "pl", "tr", "vi", "fi"]
_UNSPACED = ["zh_CN", "zh_TW", "ja", "ja"]  # These are also set in columns.
_OTHERS = "ru ru uk el ar ar fa he he hi hi bn ta te kn ml gu pa si th th ko ko ka hy km my".split()  # noqa: SIM905
_SHEETS, _SIDE = 40_000, 112
_FONT_SIZES = 7, 34  # In pixels of a patch.
_STEPS, _BATCH = 40_000, 64
_REPORT = 2000
_NO_PRINT = 4
_draw, _noise = Random(0), np.random.default_rng(0)

Array = NDArray[Any]


def _chance(share: float) -> bool:
    return _draw.random() < share


@cache
def _words(language: str) -> list[str]:
    messages = []
    for path in sorted(Path("/usr/share/locale", language).glob("*/*.mo")):
        with path.open("rb") as file, suppress(UnicodeError, IndexError):
            messages += list(gettext.GNUTranslations(file)._catalog.values())[1:]  # type: ignore[attr-defined]
    words = (word for word in " ".join(messages).split() if not re.search(r"[%_<>\\{}=/]|--", word))
    return [word for word in words if language in _LATIN or not re.search("[A-Za-z]", word)]


@cache
def _fonts(language: str) -> list[str]:
    pattern = f":lang={language.replace('_', '-').removesuffix('-GB')}:scalable=true"
    paths = subprocess.check_output(["fc-list", "--format=%{file}\n", pattern], text=True).splitlines()
    return sorted({path for path in paths if path.endswith((".ttf", ".otf", ".ttc")) and "Math" not in path})


def _line(language: str, with_numbers: float) -> str:
    words = _words(language)
    start = _draw.randrange(len(words) - 12)
    amounts = (f"{_draw.uniform(0, 10 ** _draw.randint(1, 6)):,.{_draw.choice([0, 2])}f}" for _ in range(12))
    chosen = [next(amounts) if _chance(with_numbers) else word for word in words[start : start + 12]]
    return (" " * _draw.choice([1, 1, 1, 2, 5]) if language not in _UNSPACED else "").join(chosen)[:50]


def _print() -> Array:
    """Black on white, at twice the size."""
    language = _draw.choice(_draw.choices([_LATIN, _UNSPACED, _OTHERS], [52, 14, 34])[0])
    size = round(2 * np.exp(_draw.uniform(*np.log(_FONT_SIZES))))
    typewriters = [path for path in _fonts(language) if "Mono" in path]
    font = ImageFont.truetype(_draw.choice(typewriters if typewriters and _chance(0.2) else _fonts(language)), size)
    pen = ImageDraw.Draw(image := Image.new("L", (2 * _SIDE, 2 * _SIDE), 255))
    pitch = min(size * _draw.choice([1.1, 1.2, 1.3, 1.5, 2, 4]), PATCH * 1.5)
    numbers = _draw.choice([0, 0, 0, 0.3, 1]) if language in _LATIN + _UNSPACED else 0  # Other fonts may lack digits.
    capitals = language != "ka" and _chance(0.4)  # And most lack Georgian's capitals.
    in_columns, ragged = language in _UNSPACED and _chance(0.3), _chance(0.4)
    for across in np.arange(-_draw.random() * pitch, 2 * _SIDE, pitch).tolist():
        text, along = _line(language, 0 if in_columns else numbers), _draw.uniform(-2 * size, _SIDE * 0.8 * ragged)
        if in_columns:
            for index, letter in enumerate(text[: 2 * _SIDE // size + 3]):
                pen.text((across, along + index * size), letter, 0, font)
        else:
            pen.text((along, across), text.upper() if capitals else text, 0, font)
    return np.asarray(image)


def _picture() -> Array:
    blots = _noise.random((_draw.randint(2, 30), _draw.randint(2, 30)), np.float32) * _draw.choice([0, 100, 255])
    return 255 - cv2.resize(blots, (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


def _spoilt(sheet: Array, most_rules: int) -> Array:
    sheet = sheet.copy()
    for _ in range(_draw.randint(0, most_rules)):
        x, y, far = _draw.randrange(2 * _SIDE), _draw.randrange(2 * _SIDE), _draw.randrange(2 * _SIDE)
        ends = _draw.choice([((0, y), (2 * _SIDE, y)), ((x, 0), (x, 2 * _SIDE)), ((x, y), (far, x))])
        cv2.line(sheet, *ends, _draw.randint(0, 150), _draw.choice([1, 1, 2, 3, 4, 12]))
    placing = cv2.getRotationMatrix2D((_SIDE, _SIDE), _draw.gauss(0, 3), 1)
    placing[0] *= _draw.uniform(0.75, 1.2)  # Narrow or wide type.
    grey: Array = cv2.warpAffine(sheet, placing, sheet.shape, borderValue=255).astype(np.float32)
    grey = cv2.GaussianBlur(grey, (0, 0), _draw.uniform(0.2, 1.3)) + _noise.normal(0, _draw.uniform(0, 25), grey.shape)
    if _chance(0.3):
        grey = 255.0 * (grey > _draw.uniform(120, 200))
    coarse = round(_SIDE * _draw.choice([1, 1, 1, 0.85, 0.7]))
    grey = cv2.resize(cv2.resize(grey, (coarse, coarse), interpolation=cv2.INTER_AREA), (_SIDE, _SIDE))
    grey = grey * _draw.uniform(0.25, 1)
    grey = grey * np.rot90(np.linspace(_draw.uniform(0.7, 1), 1, _SIDE)[None], _draw.randrange(4))  # A shadow.
    return (255 - grey if _chance(0.05) else grey).clip(0, 255).astype(np.uint8)


def _batch(sheets: list[tuple[Array, bool]]) -> tuple[Any, Any]:
    patches, answers = [], []
    for sheet, has_print in _draw.choices(sheets, k=_BATCH):
        top, left, turns = _draw.randrange(_SIDE - PATCH), _draw.randrange(_SIDE - PATCH), _draw.randrange(4)
        patches.append(np.rot90(sheet[top : top + PATCH, left : left + PATCH], -turns))
        answers.append(turns if has_print else _NO_PRINT)
    return torch.from_numpy(levelled(np.array(patches))), torch.tensor(answers)


def _layer(before: int, after: int, stride: int, size: int = 3) -> list[Any]:
    return [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after), nn.ReLU()]


def train() -> None:
    torch.manual_seed(0)
    sheets = [(_spoilt(_print(), 2), True) for _ in range(_SHEETS)]
    sheets += [(_spoilt(_picture(), 12), False) for _ in range(_SHEETS // 12)]
    shapes = (1, 16, 2, 5), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 96, 2)
    layers = [part for shape in shapes for part in _layer(*shape)]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(96, _NO_PRINT + 1))
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule, right = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, total_steps=_STEPS, pct_start=0.15), 0.0
    for step in range(1, _STEPS + 1):
        patches, answers = _batch(sheets)
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            odds = network(patches)
        nn.functional.cross_entropy(odds.float(), answers).backward()
        optimizer.step()
        schedule.step()
        right += (odds.argmax(1) == answers).float().mean().item()
        if not step % _REPORT:
            print(f"step {step}: {right / _REPORT:.3f} of the patches are right", flush=True)
            right = 0
    whole, any_count = nn.Sequential(network, nn.Softmax(1)).eval(), {"patches": {0: "count"}}
    torch.onnx.export(whole, (patches,), NETWORK, input_names=["patches"], dynamic_axes=any_count, dynamo=False)


if __name__ == "__main__":
    train()
