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
_CLEAR_PRINT = 26  # Pixels, for the height of a line's box as the detector sees it.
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
        """In small print, a tight column of prices may be found as one upright line. A closer look parts its rows."""
        if not (boxes := self._detect(image)):
            return []
        size, height = Pixels(image).size, median(min(sides(box)) for box in boxes)
        (x0, y0), (x1, y1) = (np.min(boxes, axis=(0, 1)) - height).clip(0), np.max(boxes, axis=(0, 1)) + height
        part, shown = image[int(y0) : int(y1), int(x0) : int(x1)], height * _DETECTION.fit(size)[0] / size[0]
        columns = sum(down > 2 * across for across, down in map(sides, boxes))
        if shown >= _CLEAR_PRINT or 2 * part.size > image.size or not 1 < columns < len(boxes) / 4:
            return boxes
        return [box + (int(x0), int(y0)) for box in self._detect(part, zoom=1.5 * shown / height)]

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

    def read(self, image: Array, corners: Corners) -> Line:
        strip, recogniser = crop(image, corners), self._ocr.text_rec
        aspect = strip.width / strip.height
        padded, bgr = max(aspect, _MIN_ASPECT), np.asarray(strip.convert("RGB"))[:, :, ::-1]
        [frames] = recogniser.session(recogniser.resize_norm_img(bgr, padded)[None])
        found = decode(frames, self._characters)
        printed = [character for character in found if not character.text.isspace()]
        places = [(character.frame + 0.5) / len(frames) * padded / aspect for character in printed]
        inked, unread = _ink(strip, places)
        share_read = 1 - len(unread) / (len(inked) or 1)
        return Line(
            text=" ".join("".join(character.text for character in found).split()),
            confidence=fmean([each.first_chance for each in found] or [0]) * min(1, share_read / _MIN_SHARE_READ),
            corners=corners,
            places=places,
            confidences=tuple(character.confidence for character in printed),
            skipped=(unread[0] / strip.width, unread[-1] / strip.width) if len(unread) > strip.height / 4 else None,
        )


def _ink(strip: Image.Image, places: list[float]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A line's inked columns, and those by no character that was read. PP-OCR passes over letters that it lacks."""
    # The upper half of the small letters, which is clear of dotted leaders and underlines.
    band = np.asarray(strip.convert("L"), int)[strip.height * 3 // 10 : strip.height // 2 + 1]
    contrast = np.abs(band - np.median(band)).max(axis=0)
    inked = np.flatnonzero(contrast > contrast.max() / 2)
    distances = np.abs(inked[:, None] - np.multiply(places, strip.width)).min(axis=1, initial=strip.width)
    return inked, inked[distances >= strip.height]


def _near_ink(inked: NDArray[np.bool_], length: int) -> NDArray[np.intp]:
    """Along one axis, the pixels of every stretch of `_STRIDE` that has ink in it or beside it."""
    stretches = np.flatnonzero(inked) * length // len(inked) // _STRIDE
    return np.flatnonzero(np.isin(np.arange(length) // _STRIDE, stretches[:, None] + [-1, 0, 1]))
