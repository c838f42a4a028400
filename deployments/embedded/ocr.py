"""Finding and reading lines of text with RapidOCR's bundled PP-OCR."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from rapidocr import RapidOCR

from deployments.core.geometry import Size
from deployments.core.ink import ink, marks
from deployments.core.raster import Corners, Line, Pixels
from deployments.core.sizing import Sizing

_STRIDE = 32  # The detector's network wants sides that are multiples of this.
# Detection takes time by the pixel, and needs fewer than recognition does.
_DETECTION = Sizing(dpi=0, min_pixels=_STRIDE**2, max_pixels=1_700_000, multiple=_STRIDE)

_SURE = 0.93  # A line that is upside down never reads with this confidence.
_UPSIDE_DOWN_GAIN = 0.05  # In confidence. With less, the line stays as it was found.
_LONG = 3  # Length over height, from which a line shows which way up it is.
_ANGLE_LINES = 12  # The longest of a page, which are enough to tell its angle.
_MIN_SHARE_READ = 0.9  # Of a line's ink. Below it, letters were skipped, and the confidence falls in proportion.
_FAINT = 160  # The range of tones under which a page's contrast is stretched.


class LineReader:
    def __init__(self, threads: int) -> None:
        # Lines are read side by side, a thread each, which is quicker than sharing the threads on each line.
        self._ocr = _rapidocr()
        self._pool = ThreadPoolExecutor(threads)
        self.recognize(Image.new("RGB", (64, 16)), np.array([(0, 0), (64, 0), (64, 16), (0, 16)]))  # Loads the model.
        self.alphabet = set(self._ocr.text_rec.postprocess_op.character)

    def angle(self, pixels: Pixels) -> float:
        """The page's `reading_angle`, from a few of its lines."""
        image = _readable(pixels)
        longest = sorted(self._detect(image), key=_elongation)[-_ANGLE_LINES:]
        return reading_angle([self._read_either_way(image, box) for box in longest])

    def read(self, pixels: Pixels) -> list[Line]:
        """Every line that was found, whether or not it could be read."""
        image = _readable(pixels)
        boxes = self._detect(image)
        long_boxes = [box for box in boxes if _elongation(box) >= _LONG]
        long = list(self._pool.map(partial(self._read_either_way, image), long_boxes))
        # A short line can make sense both ways up (6 and 9), so it is read as the long ones are.
        angle = reading_angle(long)
        short = [_facing(box, angle) for box in boxes if _elongation(box) < _LONG]
        return long + list(self._pool.map(partial(self.recognize, image), short))

    def _detect(self, image: Image.Image) -> list[Corners]:
        """Wide white bands are cut out first. They cost time, and on a nearly empty page the detector finds nothing."""
        small = image.resize(_DETECTION.fit(image.size), Image.Resampling.BILINEAR)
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
        return list((found + shifts[:, None]) * np.divide(image.size, small.size))

    def _read_either_way(self, image: Image.Image, box: Corners) -> Line:
        width, height = _sides(box)
        corners = box if width > height else np.roll(box, -1, axis=0)
        line = self.recognize(image, corners)
        if line.confidence >= _SURE:
            return line
        # RapidOCR has a classifier for this, but it also turns upright lines over.
        turned = self.recognize(image, np.roll(corners, 2, axis=0))
        return turned if turned.confidence > line.confidence + _UPSIDE_DOWN_GAIN else line

    def recognize(self, image: Image.Image, corners: Corners) -> Line:
        quad = corners[[0, 3, 2, 1]].ravel().tolist()
        crop = image.transform(_sides(corners), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
        result = self._ocr.recognize_txt([np.ascontiguousarray(np.asarray(crop.convert("RGB"))[:, :, ::-1])])
        words = result.word_results[0]
        places = [(column + 0.5) / words.line_txt_len for word in words.word_cols for column in word]
        confidence = result.scores[0] * min(1, _share_read(crop, places) / _MIN_SHARE_READ)
        return Line(" ".join(result.txts[0].split()), confidence, corners, places)


def _rapidocr() -> RapidOCR:
    """It loads each of its models at first use."""
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.return_word_box": True,
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": _STRIDE,
            "Det.box_thresh": 0.3,  # At its default of 0.5, curved lines vanish without a trace.
            "Rec.rec_batch_num": 1,  # On a CPU a batch gains nothing and costs its padding.
            "Rec.rec_img_shape": [3, 48, 160],  # A cell or a page number is padded to this width.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )


def _share_read(crop: Image.Image, places: list[float]) -> float:
    """How much of a line's ink lies by a character that was read. PP-OCR passes over letters that it lacks."""
    # The upper half of the small letters, which is clear of dotted leaders and underlines.
    band = np.asarray(crop.convert("L"), int)[crop.height * 3 // 10 : crop.height // 2 + 1]
    contrast = np.abs(band - np.median(band)).max(axis=0)
    inked = np.flatnonzero(contrast > contrast.max() / 2)
    if not (places and len(inked)):
        return 1
    distances = np.abs(inked[:, None] - np.multiply(places, crop.width)).min(axis=1)
    return float(np.mean(distances < crop.height))


def _near_ink(inked: NDArray[np.bool_], length: int) -> NDArray[np.intp]:
    """Along one axis, the pixels of every stretch of `_STRIDE` that has ink in it or beside it."""
    stretches = np.flatnonzero(inked) * length // len(inked) // _STRIDE
    return np.flatnonzero(np.isin(np.arange(length) // _STRIDE, stretches[:, None] + [-1, 0, 1]))


def _readable(pixels: Pixels) -> Image.Image:
    """Stretches a faint page's contrast, or the detector would miss lines. Grey stays grey, which crops faster."""
    image = Image.fromarray(pixels.array[:, :, 0]) if pixels.is_grey else pixels.image()
    return ImageOps.autocontrast(image, preserve_tone=True) if np.ptp(pixels.array) < _FAINT else image


def reading_angle(lines: list[Line]) -> float:
    """The direction in which most of the well-read text runs, clockwise from level, in radians."""
    sure = [line for line in lines if line.confidence >= _SURE and line.text]
    if not sure:
        return 0
    angles = np.repeat([_angle(line.corners) for line in sure], [len(line.text) for line in sure])
    quarters = np.round(angles / (math.pi / 2))
    quarter = np.bincount(quarters.astype(int) % 4).argmax()
    skews = (angles - quarters * math.pi / 2)[quarters % 4 == quarter]
    return float(quarter * math.pi / 2 + np.median(skews))


def _angle(corners: Corners) -> float:
    across, down = corners[1] - corners[0]
    return math.atan2(down, across)


def _facing(box: Corners, angle: float) -> Corners:
    """The same corners, starting from the one that makes the line run nearest to `angle`."""
    return max((np.roll(box, turn, axis=0) for turn in range(4)), key=lambda c: math.cos(_angle(c) - angle))


def _sides(corners: Corners) -> Size:
    return math.ceil(math.dist(corners[0], corners[1])), math.ceil(math.dist(corners[0], corners[3]))


def _elongation(box: Corners) -> float:
    return max(_sides(box)) / min(_sides(box))
