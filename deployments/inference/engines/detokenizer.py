"""Token ids to text, from a table.

vLLM calls the tokenizer several times for each token, for the text and again for its logprob, and that is most of what
a replica's event loop does. A token's text is the same each time, so here it is decoded once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from deployments.core.chat import Token

_UNFINISHED = "\ufffd"  # What the first bytes of a character decode to.
_MOST_HELD = 32  # Tokens that may wait for a character's last byte. A page may really print that sign many times.
_TABLE_SIZE = 2**18  # Room for any of the models' vocabularies.


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        # Some tokenizers drop the space that opens a text, so tokens are decoded after a letter.
        self._letter = tokenizer.encode("a", add_special_tokens=False)
        self.texts = lru_cache(_TABLE_SIZE)(self._texts)

    def _texts(self, ids: tuple[int, ...]) -> tuple[str, str]:
        """With special tokens, and without."""
        start = len(self._decode([], False))
        return self._decode(ids, False)[start:], self._decode(ids, True)[start:]

    def _decode(self, ids: Sequence[int], skip_special_tokens: bool) -> str:
        return self._tokenizer.decode(
            [*self._letter, *ids], skip_special_tokens=skip_special_tokens, clean_up_tokenization_spaces=False
        )


class Detokenizer:
    """For one answer. A character that takes several tokens is the text of the last of them."""

    def __init__(self, vocabulary: Vocabulary, skip_special_tokens: bool) -> None:
        self._texts, self._skip_special_tokens = vocabulary.texts, skip_special_tokens
        self._held: tuple[int, ...] = ()

    def add(self, ids: Sequence[int], logprobs: Sequence[float], drop_last: bool) -> tuple[str, list[Token]]:
        """The answer's next text and tokens. With `drop_last`, the last token is one that only ends the answer."""
        parts, tokens = [], []
        for id, logprob in zip(ids, logprobs, strict=True):
            self._held += (id,)
            whole, plain = self._texts(self._held)
            if whole.endswith(_UNFINISHED) and len(self._held) < _MOST_HELD:
                whole = plain = ""
            else:
                self._held = ()
            parts.append(plain if self._skip_special_tokens else whole)
            tokens.append(Token(whole, logprob))
        return "".join(parts[:-1] if drop_last else parts), tokens
