"""Office's equations (OMML) as LaTeX. Greek letters and operators stay as they are, which KaTeX and MathJax accept."""

import re
import unicodedata
from collections.abc import Iterator

from deployments.native.elements import TRUE, Element, local_name
from deployments.native.runs import Run
from deployments.native.symbols import symbol

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}%#$&_"}
    | {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", " ": r"\ ", "\xa0": r"\ "}
    | dict.fromkeys("\u200b\u2061\u2062\u2063", "")  # Operators that are never shown.
)
_TEXT_ESCAPES = str.maketrans({sign: f"\\{sign}" for sign in "{}%#$&_"} | {"\\": r"\textbackslash ", "^": r"\^{}"})
_FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|log|ln|lg|exp|lim|min|max|det|gcd|sup|inf")
_SCRIPTS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak", "sans-serif": "mathsf"}
_WEIGHTS = {"p": "mathrm", "b": "mathbf", "bi": "boldsymbol"}
_OPERATORS = {"∑": "sum", "∏": "prod", "∐": "coprod", "∫": "int", "∬": "iint", "∭": "iiint", "∮": "oint"}
_OPERATORS |= {"⋃": "bigcup", "⋂": "bigcap", "⋁": "bigvee", "⋀": "bigwedge"}
_ACCENTS = {"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}
_ACCENTS |= {
    "\u0306": "breve",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u030c": "check",
    "\u20d7": "vec",
    "\u20db": "dddot",
}
_ACCENTS |= {"⏞": "overbrace", "⏟": "underbrace", "‾": "bar", "¯": "bar"}
_FENCES = {"": ".", "{": r"\{", "}": r"\}", "‖": r"\|", "\u2329": "⟨", "\u232a": "⟩", "〈": "⟨", "〉": "⟩"}
_FENCES |= {sign: sign for sign in "()[]|⟨⟩⌊⌋⌈⌉⟦⟧"}
# For each construct, with the names of its parts.
_TEMPLATES = {
    "sSup": "{base}^{{{sup}}}",
    "sSub": "{base}_{{{sub}}}",
    "sSubSup": "{base}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{base}",
    "func": "{fName}{{{e}}}",
    "limLow": r"\underset{{{lim}}}{{{e}}}",
    "limUpp": r"\overset{{{lim}}}{{{e}}}",
    "f": r"\frac{{{num}}}{{{den}}}",
    "f lin": "{{{num}}}/{{{den}}}",
    "f noBar": r"\genfrac{{}}{{}}{{0pt}}{{}}{{{num}}}{{{den}}}",
}
_PARTS = ("e", "sub", "sup", "fName", "lim", "num", "den", "deg")


def equation_runs(element: Element) -> Iterator[Run]:
    """Of an `oMath`, or of whatever holds some, each on a line."""
    for index, equation in enumerate([element] if local_name(element) == "oMath" else element.iter(f"{_M}oMath")):
        if index:
            yield Run("\n")
        yield Run(_trimmed(_joined(equation)), ("math",))


def _trimmed(latex: str) -> str:
    end = len(latex)
    while latex.endswith(r"\ ", 0, end):  # A typed space, which would leave its backslash behind.
        end -= 2
    return latex[:end].strip()


def _joined(parent: Element) -> str:
    return "" if parent is None else "".join(map(_latex, parent))


def _latex(element: Element) -> str:
    match name := local_name(element):
        case "r":
            return _run(element)
        case "d":
            return _fenced(element)
        case "m":
            rows = (" & ".join(map(_joined, row.iterfind(f"{_M}e"))) for row in element.iterfind(f"{_M}mr"))
            return _environment("matrix", rows)
        case "eqArr":  # Here an ampersand marks where the rows line up.
            return _environment("aligned", (_joined(row).replace(r"\&", "&") for row in element.iterfind(f"{_M}e")))
        case "nary" | "rad" | "acc" | "bar" | "groupChr":
            return _decorated(element, name, _parts(element))
        case "phant" if _setting(element, "show", "1") not in TRUE:
            return ""
        case _ if name in _TEMPLATES:
            parts = _parts(element)
            base = parts["e"] if len(parts["e"]) == 1 else f"{{{parts['e']}}}"
            return _TEMPLATES.get(f"{name} {_setting(element, 'type')}", _TEMPLATES[name]).format(base=base, **parts)
    return "" if name.endswith("Pr") or name in ("del", "moveFrom") else _joined(element)


def _parts(element: Element) -> dict[str, str]:
    return {name: _joined(element.find(_M + name)) for name in _PARTS}


def _setting(element: Element, name: str, default: str = "") -> str:
    found = element.find(f"{_M}{local_name(element)}Pr/{_M}{name}")
    return default if found is None else found.get(f"{_M}val", "" if name.endswith("Chr") else "1")


def _environment(name: str, rows: Iterator[str]) -> str:
    return rf"\begin{{{name}}}" + r" \\ ".join(rows) + rf"\end{{{name}}}"


def _run(run: Element) -> str:
    text = "".join(each.text or "" for each in run.xpath(".//*[local-name()='t'][not(parent::*[local-name()='del'])]"))
    text += "".join(map(symbol, run.iterfind("{*}sym")))
    # PowerPoint stores italics as letters of their own, which no search would find.
    text = "".join(unicodedata.normalize("NFKC", c) if _is_italic(c) else c for c in text)
    if _setting(run, "nor") in TRUE:
        return rf"\text{{{text.translate(_TEXT_ESCAPES)}}}"
    if _FUNCTION.fullmatch(text):
        return f"\\{text} "
    font = _SCRIPTS.get(_setting(run, "scr")) or _WEIGHTS.get(_setting(run, "sty"))
    latex = text.translate(_ESCAPES)
    return f"\\{font}{{{latex}}}" if font and any(map(str.isalpha, text)) else latex


def _is_italic(letter: str) -> bool:
    return letter == "ℎ" or unicodedata.name(letter, "").startswith("MATHEMATICAL ITALIC")


def _fenced(element: Element) -> str:
    opening, closing = _setting(element, "begChr", "("), _setting(element, "endChr", ")")
    inside = _setting(element, "sepChr", "|").translate(_ESCAPES).join(map(_joined, element.iterfind(f"{_M}e")))
    if opening in _FENCES and closing in _FENCES:
        return rf"\left{_FENCES[opening]}{inside}\right{_FENCES[closing]}"
    return opening.translate(_ESCAPES) + inside + closing.translate(_ESCAPES)


def _decorated(element: Element, name: str, parts: dict[str, str]) -> str:
    """What has a sign before, over or under it."""
    inside, is_over = f"{{{parts['e']}}}", name == "acc" or _setting(element, "pos") == "top"
    if name == "rad":
        return rf"\sqrt[{parts['deg']}]{inside}" if parts["deg"] else rf"\sqrt{inside}"
    if name == "bar":
        return (r"\overline" if is_over else r"\underline") + inside
    sign = _setting(element, "chr", {"nary": "∫", "acc": "\u0302", "groupChr": "⏟"}[name])
    if name == "nary":
        limits = "".join(f"{mark}{{{parts[part]}}}" for mark, part in (("_", "sub"), ("^", "sup")) if parts[part])
        return (f"\\{_OPERATORS[sign]}" if sign in _OPERATORS else sign.translate(_ESCAPES)) + limits + inside
    if sign in _ACCENTS:
        return f"\\{_ACCENTS[sign]}{inside}"
    return (r"\overset" if is_over else r"\underset") + f"{{{sign.translate(_ESCAPES)}}}{inside}"
