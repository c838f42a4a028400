"""RapidOCR's bundled PP-OCR, which finds every line, and reads Chinese, Japanese and Latin script."""

from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rapidocr import RapidOCR

from deployments.core.raster import Corners, Line
from deployments.embedded.ocr.crops import Array, crop
from deployments.embedded.ocr.ctc import decode
from deployments.embedded.ocr.detection import STRIDE, detect
from deployments.markup.direction import is_unspaced

_MIN_SHARE_READ = 0.9  # Of a line's ink. Below it, letters were skipped, and the confidence falls in proportion.
_REACH = 0.5  # In heights of a line. Ink that is further from any letter was skipped, as those that PP-OCR lacks are.
_MIN_ASPECT = 160 / 48  # A cell or a page number is padded to this shape.

_PARAMETERS = {
    "Global.log_level": "error",
    "Global.use_vertical_padding": False,
    "Det.limit_side_len": STRIDE,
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
        return detect(image, lambda part: self._ocr(part, use_det=True, use_cls=False, use_rec=False).boxes)

    def read(self, image: Array, corners: Corners) -> Line:
        strip, recogniser = crop(image, corners), self._ocr.text_rec
        aspect = strip.width / strip.height
        padded, bgr = max(aspect, _MIN_ASPECT), np.asarray(strip.convert("RGB"))[:, :, ::-1]
        [frames] = recogniser.session(recogniser.resize_norm_img(bgr, padded)[None])
        found = decode(frames, self._characters)
        printed = [character for character in found if not character.text.isspace()]
        places = [(character.frame + 0.5) / len(frames) * padded / aspect for character in printed]
        inked, distances = _ink(strip, places)
        share_read = np.mean(distances < 1) if len(inked) else 1
        text = " ".join("".join(character.text for character in found).split())
        is_within = (inked > min(places, default=0) * strip.width) & (inked < max(places, default=1) * strip.width)
        # A bullet or a box may stand at either end, and Chinese is twice as wide.
        unread = inked[distances > np.where(is_within & (not any(map(is_unspaced, text))), _REACH, 2 * _REACH)]
        return Line(
            text=text,
            confidence=fmean([each.probability for each in found] or [0]) * min(1, float(share_read) / _MIN_SHARE_READ),
            corners=corners,
            places=places,
            confidences=tuple(character.confidence for character in printed),
            skipped=(unread[0] / strip.width, unread[-1] / strip.width) if len(unread) > strip.height / 4 else None,
        )


def _ink(strip: Image.Image, places: list[float]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """A line's inked columns, and how many of its heights each is from a character that was read."""
    # The upper half of the small letters, which is clear of dotted leaders and underlines.
    band = np.asarray(strip.convert("L"), int)[strip.height * 3 // 10 : strip.height // 2 + 1]
    contrast = np.abs(band - np.median(band)).max(axis=0)
    inked = np.flatnonzero(contrast > contrast.max() / 2)
    distances = np.abs(inked[:, None] - np.multiply(places, strip.width)).min(axis=1, initial=strip.width)
    return inked, distances / strip.height
