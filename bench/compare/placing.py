"""How many of a model's words are put on their own line of a scan. The truth is the text of the scanned PDF."""

from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np

from bench import documents
from bench.compare.contenders import Comparison
from bench.true_answers import drawn, known_pages, sample_files
from deployments.core.raster import Raster
from deployments.rasterizer.block_lines import with_lines
from deployments.results import Page


def compare(rounds: int) -> Iterator[Comparison]:
    """One round only, since nothing here varies. The detector gives no help, so this is the ink's own score."""
    files, kind = sample_files()
    counts = np.zeros(2)
    for known in known_pages(files):
        scan = drawn(documents.scanned(known.pdf))
        counts += on_their_line(with_lines(known.on(scan), scan)[0], drawn(known.pdf), documents.FIRST_SKEW)
    right, total = counts.tolist()
    yield Comparison("words_on_their_line", [right], [total], "words", kind)


def on_their_line(page: Page, original: Raster, degrees: float = 0) -> tuple[int, int]:
    """Words whose middles lie in their lines, and all that both have. The scan is askew by `degrees`."""
    if not original.words:
        return 0, 0
    size, cos, sin = (page.width, page.height), np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    middles = ((original.words.boxes[:, :2] + original.words.boxes[:, 2:]) / 2 / original.pixels.size - 0.5) * size
    askew, printed = middles @ [[cos, -sin], [sin, cos]] + np.divide(size, 2), defaultdict(list)
    for text, middle in zip(original.words.texts, askew.tolist(), strict=True):
        printed[text].append(middle)
    right, astray = 0, defaultdict[str, int](int)
    for line in page.lines or ():
        shape = np.array(line.polygon, np.float32)
        for word in (word for word in line.text.split() if any(map(str.isalnum, word))):
            if middle := next((at for at in printed[word] if cv2.pointPolygonTest(shape, at, False) > 0), None):
                printed[word].remove(middle)
                right += 1
            else:
                astray[word] += 1
    return right, right + sum(min(count, len(printed[word])) for word, count in astray.items())
