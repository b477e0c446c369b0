"""Reads the public headers: each declaration, with the comment above it."""

import re
from dataclasses import dataclass
from pathlib import Path

SCAFFOLDING = re.compile(
    r"^#ifdef __cplusplus\n.*?^#endif\n"
    r"|^(#ifndef [^\n]*\n#define \w+|#include [^\n]*|#endif|STEADY_(BEGIN|END)_DECLS)$",
    re.MULTILINE | re.DOTALL)
COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
FUNCTION = re.compile(r"^(?!typedef)\w[\w *]*?\b(steady_\w+)\(", re.MULTILINE)
TYPE = re.compile(r"^(?:typedef [^(\n]*?|\} )\b(steady_\w+)[(;]", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    """Declarations that share a comment."""

    comment: str
    code: str

    @property
    def functions(self) -> list[str]:
        return FUNCTION.findall(self.code)

    @property
    def types(self) -> list[str]:
        return TYPE.findall(self.code)


@dataclass(frozen=True)
class Header:
    name: str
    comment: str
    entries: list[Entry]

    @property
    def functions(self) -> list[str]:
        return [name for entry in self.entries for name in entry.functions]


def split_comment(text: str) -> tuple[str, str]:
    """The words of a leading comment, if there is one, and what follows it."""
    match = COMMENT.match(text)
    if not match:
        return "", text
    words = re.sub(r"^ \* ?", "", match[1], flags=re.MULTILINE)
    return words.strip(), text[match.end():].strip()


def read_header(path: Path) -> Header:
    comment, rest = split_comment(path.read_text(encoding="utf-8"))
    blocks = [block.strip() for block in SCAFFOLDING.sub("", rest).split("\n\n")]
    return Header(path.stem, comment, [Entry(*split_comment(block)) for block in blocks if block])


def read_headers(folder: Path) -> list[Header]:
    return [read_header(path) for path in sorted(folder.glob("*.h"))]
