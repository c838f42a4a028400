"""A page of a board's minutes, and a model's reading of it, for the tests of the checks."""

import re

import pymupdf

from tests import answers, samples

SIZE = (500, 500)  # In points, so that a thousandth of the page is half of one.
PARAGRAPHS = (
    "The harbour board met on 14 March and agreed to deepen the northern channel, which had silted up over the winter. "
    "The work will cost 1,250.75 pounds a day, and the dredger is booked until the end of the summer season.",
    "Merchants who keep goods in the old warehouse must move them before the roof is taken off. The board will lend "
    "carts to those who ask, but takes no blame for whatever is broken, stolen or soaked along the way.",
    "Pilots have asked for a second lantern on the outer mole, since the first is hidden by the new crane whenever a "
    "ship comes in from the west. The engineer will measure the angle and report at the coming meeting.",
    "The ferry will leave from the timber quay while the steps are being repaired. Tickets are still sold on board, "
    "children travel free, and bicycles are carried whenever the skipper finds that there is room.",
    "The treasurer noted that the balance stood at -310 pounds at the close of the quarter, and warned that the dues "
    "on salt and granite would have to rise unless the autumn brought far more trade than the spring did.",
)
LINE = "since the first is hidden by the new crane whenever a ship comes in from the west."
INVENTION = "The mayor thanked everyone for their patience and closed the sitting early."
SECRET = "The informant is Agent Nightingale, account 99887766"


def box(index):
    return 40, 40 + 80 * index, 460, 110 + 80 * index


def printed(*more):
    return samples.laid_out(*((box(index), text) for index, text in enumerate(PARAGRAPHS)), *more, size=SIZE)


def changed(pdf, change):
    with pymupdf.open(stream=pdf) as document:
        change(document[0])
        return document.tobytes()


def reading(old="", new=""):
    """The paragraphs as Surya would write them. One that is left with no text is left out."""
    assert old in " ".join(PARAGRAPHS)
    texts = (text.replace(old, new) for text in PARAGRAPHS)
    return "".join(answers.surya(text, [2 * edge for edge in box(index)]) for index, text in enumerate(texts) if text)


def paragraph_at(warning, page):
    """The index of the one in whose middle the warning's box lies."""
    x0, y0, x1, y1 = map(int, re.match(r"At \[(\d+), (\d+), (\d+), (\d+)\], ", warning).groups())
    middle = pymupdf.Point(x0 + x1, y0 + y1) / 2 * SIZE[0] / page["width"]
    return next(index for index in range(len(PARAGRAPHS)) if middle in pymupdf.Rect(box(index)))


def texts_of(page):
    return [block["text"] for block in page["blocks"]]
