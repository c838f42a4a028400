"""The ways in which Office counts list items, notes and pages. A format is named as Word names it."""

from deployments.markup.lists import spell
from deployments.native.content import Omission

UNKNOWN_NUMERALS = Omission("A list's numbers are given in digits, which is not how the file shows them.", "other")

_MAX_REPEATS = 30  # Word's own limit for a letter.
_LATIN, _RUSSIAN = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя"
_HEBREW, _GREEK = "אבגדהוזחטיכלמנסעפצקרשת", "αβγδεζηθικλμνξοπρστυφχψω"
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
_CARDINALS = """One Two Three Four Five Six Seven Eight Nine Ten
    Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen Twenty"""
_ORDINALS = """First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth
    Eleventh Twelfth Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth"""
# After z come aa and bb.
_REPEATED = {
    "lowerLetter": _LATIN,
    "upperLetter": _LATIN.upper(),
    "russianLower": _RUSSIAN,
    "russianUpper": _RUSSIAN.upper(),
    "chicago": "*†‡§",
}
# These are known only as far as they go.
_SERIES = {
    "aiueo": "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
    "iroha": "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ",
    "irohaFullWidth": _IROHA,
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew1": [*_HEBREW[:10], "יא", "יב", "יג", "יד", "טו", "טז", "יז", "יח", "יט", "כ"],
    "hebrew2": _HEBREW,
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "hindiVowels": "कखगघङचछजझञटठडढणतथदधन",  # Word has the names of these two the wrong way round.
    "hindiConsonants": "अआइईउऊऋ",
    "α, β, γ, ...": _GREEK,
    "Α, Β, Γ, ...": _GREEK.upper(),
    "cardinalText": _CARDINALS.split(),
    "ordinalText": _ORDINALS.split(),
}
_HAN, _HANGUL = "〇一二三四五六七八九", "영일이삼사오육칠팔구"
_DIGITS = {
    **dict.fromkeys(("decimalFullWidth", "decimalFullWidth2"), "０１２３４５６７８９"),
    **dict.fromkeys(("ideographDigital", "taiwaneseDigital", "koreanDigital2"), _HAN),
    "koreanDigital": _HANGUL,
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
}
_CHINESE = "零一二三四五六七八九", "十百千"
# The digits, and the signs for ten, a hundred and a thousand.
_COUNTING = {
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand"), _CHINESE),
    **dict.fromkeys(("taiwaneseCounting", "taiwaneseCountingThousand", "japaneseCounting"), _CHINESE),
    "chineseLegalSimplified": ("零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
    "ideographLegalTraditional": ("零壹貳參肆伍陸柒捌玖", "拾佰仟"),
    "koreanCounting": (_HANGUL, "십백천"),
}
_MAX_COUNTED = 9999
_PATTERNS = {
    **dict.fromkeys(("decimal", "decimalHalfWidth"), "{}"),
    "decimalZero": "{:02}",
    "001, 002, 003, ...": "{:03}",
    "0001, 0002, 0003, ...": "{:04}",
    "numberInDash": "- {} -",
    "hex": "{:X}",
    "none": "",
}
IN_ENGLISH = ("ordinal", "cardinalText", "ordinalText")  # Word writes these in the text's own language.


def numeral(number: int, format: str) -> str | None:
    """None if the format is not known, or not so far."""
    if format in _PATTERNS:
        return _PATTERNS[format].format(number)
    if format in _DIGITS:
        return str(number).translate(str.maketrans("0123456789", _DIGITS[format]))
    if number < 1:
        return str(number)
    if format in ("lowerRoman", "upperRoman"):
        return spell(number, "i" if format == "lowerRoman" else "I")
    if format == "ordinal":
        suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{suffix}"
    if (letters := _REPEATED.get(format)) and number <= len(letters) * _MAX_REPEATS:
        repeats, place = divmod(number - 1, len(letters))
        return letters[place] * (repeats + 1)
    if format in _COUNTING and number <= _MAX_COUNTED:
        return _counted(number, format)
    series = _SERIES.get(format, "")
    return series[number - 1] if number <= len(series) else None


def _counted(number: int, format: str) -> str:
    """As it is spoken: 23 is two, ten, three."""
    digits, units = _COUNTING[format]
    is_chinese = not format.startswith(("japanese", "korean"))
    text = ""
    for unit, digit in reversed(list(zip(["", *units], map(int, reversed(str(number))), strict=False))):
        if digit == 0:
            text += digits[0] if is_chinese and not text.endswith(digits[0]) else ""
        elif digit == 1 and unit and (not is_chinese or (not text and unit == units[0] and "Legal" not in format)):
            text += unit
        else:
            text += digits[digit] + unit
    return text.removesuffix(digits[0])
