"""The text of a shape, a slide's cell or a chart, which all three formats hold as DrawingML."""

from collections import Counter
from collections.abc import Iterator, Sequence

from deployments.native.content import Item, ListItem, Omission
from deployments.native.elements import TRUE, A, Element, R, Relationships, local_name, share
from deployments.native.equations import equation_runs
from deployments.native.numerals import UNKNOWN_NUMERALS, numeral
from deployments.native.runs import Run, runs_html, text_item, unbolded
from deployments.native.symbols import as_shown, private_as_shown, tick
from deployments.native.tab_columns import MAX_STOPS, tabbed_lines

MAX_LEVEL = 8

_EMU_PER_TWIP = 635
# By how a scheme's name begins. It ends with the punctuation, as in `alphaLcParenR`.
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "arabicDb": "decimalFullWidth",
    "arabic1": "arabicAlpha",
    "arabic2": "arabicAbjad",
    "arabic": "decimal",
    "circleNum": "decimalEnclosedCircle",
    "ea1Ch": "chineseCounting",
    "ea1Jpn": "ideographDigital",
    "hebrew2": "hebrew2",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiAlpha1": "hindiVowels",
    "hindiAlpha": "hindiConsonants",
    "hindiNum": "hindiNumbers",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}", "Minus": "{}-"}


def paragraphs(
    body: Element, relationships: Relationships, inherited: Sequence[Element] = (), has_bullets: bool = True
) -> Iterator[Item | ListItem | Omission]:
    """`inherited` are the list styles that apply after its own, nearest first. `has_bullets` if theirs apply."""
    counts: Counter[int] = Counter()
    own = body.findall(f"{A}lstStyle")
    for paragraph in body.iterfind(f"{A}p"):
        level, properties = _properties(paragraph, [*own, *inherited])
        runs = list(_runs(paragraph, properties, relationships))
        if not (html := runs_html(runs)):
            continue
        if not has_bullets:
            _, properties = _properties(paragraph, own)
        bullet = _nearest(properties, "buNone", "buChar", "buBlip", "buAutoNum")
        kind = "buNone" if bullet is None else local_name(bullet)
        counts = Counter({above: count for above, count in counts.items() if above < level + (kind == "buAutoNum")})
        if kind == "buNone":
            has_tabs = "\t" in "".join(run.text for run in runs)
            yield text_item(runs, lines=tabbed_lines(runs, _stops(properties)) if has_tabs else ())
        elif kind == "buAutoNum":
            yield from _numbered(level, bullet.get("type", ""), int(bullet.get("startAt", 1)) + counts[level], html)
            counts[level] += 1
        else:
            yield ListItem(level, "", tick(bullet.get("char", ""), _typeface(properties, "buFont")) + html)


def line_runs(
    body: Element, relationships: Relationships | None = None, inherited: Sequence[Element] = ()
) -> list[Run]:
    """All its paragraphs on one line, as for a title, which is bold only for its looks."""
    runs, styles = [], [*body.iterfind(f"{A}lstStyle"), *inherited]
    for paragraph in body.iterfind(f"{A}p"):
        runs += [*_runs(paragraph, _properties(paragraph, styles)[1], relationships), Run(" ")]
    return [run._replace(text=run.text.replace("\n", " ")) for run in unbolded(runs)]


def plain_lines(body: Element) -> list[str]:
    return ["".join(run.text for run in _runs(paragraph, [], None)) for paragraph in body.iterfind(f"{A}p")]


def _properties(paragraph: Element, styles: Sequence[Element]) -> tuple[int, list[Element]]:
    """Its level, and the properties that apply to it, nearest first."""
    own = paragraph.find(f"{A}pPr")
    level = 0 if own is None else min(max(int(own.get("lvl", 0)), 0), MAX_LEVEL)
    of_level = (style.find(f"{A}lvl{level + 1}pPr") for style in styles if style is not None)
    return level, [each for each in (own, *of_level) if each is not None]


def _nearest(properties: list[Element], *names: str) -> Element:
    return next((child for each in properties for child in each.iterchildren(*(A + name for name in names))), None)


def _typeface(properties: list[Element], name: str) -> str | None:
    return None if (font := _nearest(properties, name)) is None else font.get("typeface")


def _stops(properties: list[Element]) -> dict[int, bool]:
    stops = _nearest(properties, "tabLst")
    placed = () if stops is None else (stop for stop in stops[:MAX_STOPS] if stop.get("pos", "").isdecimal())
    return {int(stop.get("pos")) // _EMU_PER_TWIP: stop.get("algn", "l") == "l" for stop in placed}


def _runs(paragraph: Element, properties: list[Element], relationships: Relationships | None) -> Iterator[Run]:
    # Office takes no notice of the defaults that a paragraph states itself.
    defaults = [run for each in properties if each.tag != f"{A}pPr" for run in each.iterfind(f"{A}defRPr")]
    for child in paragraph:
        if local_name(child) == "br":
            yield Run("\n")
        elif local_name(child) == "m":
            yield from equation_runs(child)
        elif text := child.findtext(f"{A}t"):
            own = child.findall(f"{A}rPr")
            link = _nearest(own, "hlinkClick")
            url = relationships.url(link.get(f"{R}id")) if relationships and link is not None else None
            text = private_as_shown(text, _typeface(own + defaults, "sym"))
            yield Run(as_shown(text, _typeface(own + defaults, "latin")), _tags(own, defaults), url)


def _tags(own: list[Element], defaults: list[Element]) -> tuple[str, ...]:
    """Emphasis that a whole placeholder inherits is only its looks."""

    def stated(name: str, properties: list[Element], default: str = "0") -> str:
        return next((each.get(name) for each in properties if each.get(name)), default)

    shift = share(stated("baseline", own + defaults))
    applies = {
        "sup": shift > 0,
        "sub": shift < 0,
        "del": stated("strike", own + defaults, "noStrike") != "noStrike",
        "i": stated("i", own) in TRUE,
        "b": stated("b", own) in TRUE,
    }
    return tuple(tag for tag in applies if applies[tag])


def _numbered(level: int, scheme: str, number: int, html: str) -> Iterator[ListItem | Omission]:
    format = next((format for name, format in _NUMERALS.items() if scheme.startswith(name)), "decimal")
    if (text := numeral(number, format)) is None:
        yield UNKNOWN_NUMERALS
    pattern = next((pattern for name, pattern in _PUNCTUATION.items() if scheme.endswith(name)), "{}.")
    yield ListItem(level, pattern.format(text or number), html)
