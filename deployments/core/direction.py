import unicodedata


def is_rtl_letter(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def is_rtl(text: str) -> bool:
    """Whether most of its letters are Arabic, Hebrew or the like."""
    return not text.isascii() and 2 * sum(map(is_rtl_letter, text)) > sum(map(str.isalpha, text))


def is_unspaced(character: str) -> bool:
    """Whether it is of a script with no spaces between its words, such as Chinese or Thai."""
    return unicodedata.east_asian_width(character) in "WF" or "\u0e00" <= character <= "\u0eff"
