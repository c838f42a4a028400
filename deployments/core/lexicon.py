"""Word lists."""

import re
from collections import Counter
from functools import cache

from spellchecker import SpellChecker

# The languages that join words with hyphens, by a few of their commonest words. German runs its words together.
_COMMON_WORDS = {
    "en": "the and of to is that with for",
    "fr": "le les des et est une dans du",
    "es": "el los las del y por con una",
    "it": "il di che per della non gli sono",
    "pt": "os do da não em um uma ao",
    "": "der die das und ist nicht mit den het een van och",
}
_LANGUAGE_OF = {word: language for language, words in _COMMON_WORDS.items() for word in words.split()}


class Lexicon:
    """The words of a text's language, and those that the text itself uses."""

    def __init__(self, text: str) -> None:
        self._words = Counter(re.findall(r"(?<![\w-])\w+(?![\w-])", text.lower()))
        votes = Counter[str]()
        for word in _LANGUAGE_OF.keys() & self._words.keys():
            votes[_LANGUAGE_OF[word]] += self._words[word]
        self._language = max(sorted(votes), key=votes.__getitem__, default="en")

    def is_used(self, word: str) -> bool:
        return word.lower() in self._words

    def __contains__(self, word: str) -> bool:
        return bool(self._language) and word.lower() in word_list(self._language)


@cache
def word_list(language: str) -> SpellChecker:
    return SpellChecker(language)
