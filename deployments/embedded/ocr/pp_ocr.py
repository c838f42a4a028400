"""RapidOCR's bundled PP-OCR, which finds every line, and reads Chinese, Japanese and Latin script."""

from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rapidocr import RapidOCR

from deployments.core.ink import ink, marks
from deployments.core.raster import Corners, Line, Pixels
from deployments.core.sizing import Sizing
from deployments.embedded.ocr.crops import Array, crop, sides
from deployments.embedded.ocr.ctc import decode

_STRIDE = 32  # The detector's network wants sides that are multiples of this.
# Detection takes time by the pixel, and needs fewer than recognition does.
_DETECTION = Sizing(dpi=0, min_pixels=_STRIDE**2, max_pixels=1_700_000, multiple=_STRIDE)
_MIN_SHARE_READ = 0.9  # Of a line's ink. Below it, letters were skipped, and the confidence falls in proportion.
_SMALL_PRINT = 26  # Pixels, for the height of a box as the detector sees it.
_MIN_ASPECT = 160 / 48  # A cell or a page number is padded to this shape.

_PARAMETERS = {
    "Global.log_level": "error",
    "Global.use_vertical_padding": False,
    "Det.limit_side_len": _STRIDE,
    "Det.box_thresh": 0.3,  # At its default of 0.5, curved lines vanish without a trace.
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
}


class PpOcr:
    def __init__(self) -> None:
        self._ocr = RapidOCR(params=_PARAMETERS)
        self._ocr.recognize_txt([np.zeros((16, 64, 3), np.uint8)])  # Loads the model.
        self._characters = self._ocr.text_rec.postprocess_op.character
        self.alphabet = set(self._characters)

    def detect(self, image: Array) -> list[Corners]:
        """Small print on a small part of the page is looked for again, closer up. Its tight rows may have merged."""
        if not (boxes := self._detect(image)):
            return []
        size, height = Pixels(image).size, median(min(sides(box)) for box in boxes)
        shown = height * _DETECTION.fit(size)[0] / size[0]
        start = (np.min(boxes, axis=(0, 1)) - 2 * height).clip(0).astype(int)
        end = (np.max(boxes, axis=(0, 1)) + 2 * height).astype(int)
        part = image[start[1] : end[1], start[0] : end[0]]
        if shown >= _SMALL_PRINT or len(boxes) < 20 or part.size > 0.4 * image.size:
            return boxes
        return [box + start for box in self._detect(part, _SMALL_PRINT * 1.3 / height)]

    def _detect(self, image: Array, zoom: float = 1) -> list[Corners]:
        """Wide white bands are cut out first. They cost time, and on a nearly empty page the detector finds nothing."""
        size = Pixels(image).size
        small = Pixels(image).view().resize(_DETECTION.fit((round(zoom * size[0]), round(zoom * size[1]))), Image.Resampling.BILINEAR)
        inked = marks(ink(np.asarray(small)))
        xs, ys = _near_ink(inked.max(axis=0), small.width), _near_ink(inked.max(axis=1), small.height)
        if not len(xs):
            return []
        squeezed = Image.fromarray(np.asarray(small)[ys][:, xs])
        found = self._ocr(squeezed, use_det=True, use_cls=False, use_rec=False).boxes
        if found is None:
            return []
        # Each box is shifted back by the width and height that were cut out before its middle.
        middles = found.mean(axis=1).astype(int)
        shifts = np.stack([xs[middles[:, 0]], ys[middles[:, 1]]], axis=1) - middles
        return list((found + shifts[:, None]) * np.divide(size, small.size))

    def read(self, image: Array, corners: Corners, stretch: float = 1) -> Line:
        """With a `stretch`, the letters are made so many times as wide."""
        strip, recogniser = crop(image, corners), self._ocr.text_rec
        if stretch != 1:
            strip = strip.resize((round(stretch * strip.width), strip.height), Image.Resampling.BICUBIC)
        aspect = strip.width / strip.height
        padded = max(aspect, _MIN_ASPECT)
        [frames] = recogniser.session(recogniser.resize_norm_img(np.asarray(strip.convert("RGB"))[:, :, ::-1], padded)[None])
        found = decode(frames, self._characters)
        printed = [character for character in found if not character.text.isspace()]
        places = [(character.frame + 0.5) / len(frames) * padded / aspect for character in printed]
        confidence = fmean([character.first_chance for character in found] or [0])
        confidence *= min(1, _share_read(strip, places) / _MIN_SHARE_READ)
        text = " ".join("".join(character.text for character in found).split())
        return Line(text, confidence, corners, places, confidences=tuple(each.confidence for each in printed))


def _share_read(strip: Image.Image, places: list[float]) -> float:
    """How much of a line's ink lies by a character that was read. PP-OCR passes over letters that it lacks."""
    # The upper half of the small letters, which is clear of dotted leaders and underlines.
    band = np.asarray(strip.convert("L"), int)[strip.height * 3 // 10 : strip.height // 2 + 1]
    contrast = np.abs(band - np.median(band)).max(axis=0)
    inked = np.flatnonzero(contrast > contrast.max() / 2)
    if not (places and len(inked)):
        return 1
    distances = np.abs(inked[:, None] - np.multiply(places, strip.width)).min(axis=1)
    return float(np.mean(distances < strip.height))


def _near_ink(inked: NDArray[np.bool_], length: int) -> NDArray[np.intp]:
    """Along one axis, the pixels of every stretch of `_STRIDE` that has ink in it or beside it."""
    stretches = np.flatnonzero(inked) * length // len(inked) // _STRIDE
    return np.flatnonzero(np.isin(np.arange(length) // _STRIDE, stretches[:, None] + [-1, 0, 1]))
