"""Scoring Sunray and plain RapidOCR on scans, against their transcripts."""

import html
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from rapidfuzz.distance import Hamming

from bench import documents

_SCANS = {".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
_DPI = 200  # At which RapidOCR gets a PDF's pages.
_SHORT_NUMBER = 2  # Characters. Too many numbers are alike to tell which of them one so short was meant to be.
_LONG_NUMBER = 8  # Characters, from which two wrong digits still leave a number recognisable.
_MIN_SPACES = 0.1  # To a line. A transcript with fewer runs its words together, and is not scored for words.
_CURRENCY = "rm"  # The ringgit's sign, which stands before amounts on the public receipts. Other signs are no letters.

_EMPHASIS_OR_ESCAPE = re.compile(r"</?(b|em|i|strong|u)>|\\(?=\W)")
_TAG = re.compile(r"</?[a-z]+( [^<>]*)?/?>")
_MARKS = re.compile(r"<(?:sup|sub|del)>|☐|☑|~~[^~]+~~|(?ms:^```.*?^```)")


class Reading(NamedTuple):
    markdown: str
    quoted: str = ""  # By its notices.


class Tally(NamedTuple):
    amount: float
    out_of: int


def scans_in(folder: Path) -> list[Path]:
    """Those that have a transcript."""
    scans = (path for path in folder.iterdir() if path.suffix.lower() in _SCANS)
    return sorted(path for path in scans if path.with_suffix(".txt").exists())


def by_sunray(url: str, scan: Path) -> Reading:
    response = httpx.post(f"{url}/v1/read", content=scan.read_bytes(), timeout=None, trust_env=False)
    if response.is_error:
        raise OSError(f"{scan} was not read: {response.text}")
    pages = json.loads(response.content)["pages"]
    quoted = (notice.get("text") or "" for page in pages for notice in page["notices"])
    return Reading("\n\n".join(page["markdown"] for page in pages), " ".join(quoted))


def by_rapidocr(scan: Path) -> Reading:
    pages = documents.images(scan.read_bytes(), _DPI) if scan.suffix.lower() == ".pdf" else [scan]
    return Reading("\n".join(line for page in pages for line in _rapidocr()(page).txts or ()))


@cache
def _rapidocr() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def score(folders: Sequence[Path], readers: Mapping[str, Callable[[Path], Reading]]) -> list[dict[str, Any]]:
    """A row for each reader in each folder, and in all of them if there are several."""
    groups = {str(folder): scans_in(folder) for folder in folders}
    every = [scan for scans in groups.values() for scan in scans]
    tallies = {name: {scan: dict(_tallies(scan, read(scan))) for scan in every} for name, read in readers.items()}
    if len(groups) > 1:
        groups["all"] = every
    return [
        {"folder": group, "reader": name, "files": len(scans)} | _shares(tallies[name][scan] for scan in scans)
        for group, scans in groups.items()
        for name in readers
    ]


def _shares(files: Iterable[dict[str, Tally]]) -> dict[str, float | None]:
    amounts = dict.fromkeys(("words", "numbers", "pairs", "marks", "caught", "alarms"), 0.0)
    totals = Counter[str]()
    for tallies in files:
        for measure, tally in tallies.items():
            amounts[measure] += tally.amount
            totals[measure] += tally.out_of
    return {measure: amount / totals[measure] if totals[measure] else None for measure, amount in amounts.items()}


def _tallies(scan: Path, reading: Reading) -> Iterator[tuple[str, Tally]]:
    transcript = scan.with_suffix(".txt").read_text(encoding="utf-8-sig")
    truth, text = _folded(transcript), _without_markup(reading.markdown)
    if transcript.count(" ") >= _MIN_SPACES * transcript.count("\n"):
        yield "words", Tally(_f1(_words(truth), _words(text)), 1)
    yield from _number_tallies(_numbers(truth), _numbers(text), _numbers(_without_markup(reading.quoted)))
    if (pairs := scan.with_suffix(".tsv")).exists():
        yield "pairs", _kept_together(pairs.read_text(encoding="utf-8-sig").splitlines(), text)
        yield "marks", Tally(len(_MARKS.findall(reading.markdown)), transcript.rstrip().count("\f") + 1)


def _number_tallies(printed: Counter[str], read: Counter[str], quoted: Counter[str]) -> Iterator[tuple[str, Tally]]:
    right, unread = read & printed, printed - read
    wrong = Counter(
        number for number in (read - printed).elements() if any(_is_misreading(number, of) for of in unread)
    )
    yield "numbers", Tally(right.total(), printed.total())
    yield "caught", Tally((wrong & quoted).total(), wrong.total())
    yield "alarms", Tally((right & quoted).total(), right.total())


def _is_misreading(number: str, of: str) -> bool:
    """One of another length is more often cut differently in the transcript than misread."""
    if len(number) != len(of) or len(of) <= _SHORT_NUMBER:
        return False
    return Hamming.distance(number, of) <= (2 if len(of) >= _LONG_NUMBER else 1)


def _kept_together(rows: list[str], text: str) -> Tally:
    """Each row is a label, a tab and an amount. It counts only if both were read, since this is a measure of order."""
    run, together = _letters_and_digits(text), []
    for label, _, amount in (row.rpartition("\t") for row in rows if row.strip()):
        label, digits = _letters_and_digits(_without_markup(label)), "".join(filter(str.isdecimal, amount))
        if label in run and digits in run:
            together.append(label + digits in run or label + _CURRENCY + digits in run)
    return Tally(sum(together), len(together))


def _f1(truth: Counter[str], read: Counter[str]) -> float:
    return 2 * (truth & read).total() / max(1, truth.total() + read.total())


def _words(text: str) -> Counter[str]:
    """Runs of digits, and runs of letters."""
    return Counter(re.findall(r"\d+|[^\d\W_]+", text))


def _numbers(text: str) -> Counter[str]:
    """Lone digits aside. A comma counts as a point."""
    return Counter(number for number in re.findall(r"\d+(?:\.\d+)*", text.replace(",", ".")) if len(number) > 1)


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text)).removesuffix(_CURRENCY)


def _without_markup(markdown: str) -> str:
    """Any tag but emphasis parts words, so `1.7<sup>5</sup>` is not 1.75."""
    return _folded(html.unescape(_TAG.sub(" ", _EMPHASIS_OR_ESCAPE.sub("", markdown))))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
