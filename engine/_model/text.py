"""Text to tokens and back. Only our own markup can produce a special token, never anyone's text."""

import json
import re
from string import Formatter
from typing import Any

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream


class Text:
    def __init__(self, tokenizer: Any) -> None:
        self._full: Tokenizer = tokenizer.backend_tokenizer
        self._special_ids: dict[str, int] = tokenizer.get_added_vocab()
        longest_first = sorted(self._special_ids, key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first))})")
        without_specials = {"added_tokens": (), "post_processor": None, "truncation": None, "padding": None}
        self._plain = Tokenizer.from_str(json.dumps(json.loads(self._full.to_str()) | without_specials))

    def special_id(self, token: str) -> int:
        return self._special_ids[token]

    def plain(self, text: str) -> list[int]:
        ids: list[int] = self._plain.encode(text.encode(errors="replace").decode()).ids  # lone surrogates
        return ids

    def markup(self, template: str, **fields: str) -> list[int]:
        """Tokens of `template.format(**fields)`, in which the fields stay plain text."""
        ids: list[int] = []
        run = ""  # plain text is tokenised with its neighbours, as a chat template's would be
        for literal, field, _, _ in Formatter().parse(template):
            for piece in self._special.split(literal):
                if piece in self._special_ids:
                    ids += [*self.plain(run), self._special_ids[piece]]
                    run = ""
                else:
                    run += piece
            run += fields[field] if field else ""
        return ids + self.plain(run)

    def reader(self) -> "PieceReader":
        return PieceReader(self._full)


class PieceReader:
    """An answer's tokens as pieces of text. The pieces add up to the answer, stripped of outer space."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._stream = DecodeStream(skip_special_tokens=True)
        self._held_space: str | None = None  # None until the first visible character

    def read(self, token: int) -> str:
        text: str = self._stream.step(self._tokenizer, token) or ""
        text = text.lstrip() if self._held_space is None else self._held_space + text
        piece = text.rstrip()
        if text:
            self._held_space = text[len(piece) :]
        return piece
