"""The manual's pages and their code blocks. docs/writing-docs.md describes the directives."""

import re
import runpy
from typing import NamedTuple

from support.paths import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
CODE_BLOCK = re.compile(
    r"^(?: *<!-- test: ([\w-]+) ?([^\n]*?) -->\n)?( *)```(\w*)\n(.*?)^ *```$", re.M | re.S
)


class CodeBlock(NamedTuple):
    language: str
    text: str
    directive: str
    """The first word of the preceding `<!-- test: ... -->` comment, or ''."""
    argument: str


def parse_code_blocks(page, language=None):
    """Return the fenced blocks of `page`, a key of `PAGES`, optionally only those in `language`."""
    return [
        CodeBlock(block_language, re.sub(f"(?m)^{indent}", "", text), directive, argument)
        for directive, argument, indent, block_language, text in CODE_BLOCK.findall(PAGES[page])
        if language in (None, block_language)
    ]


def load_generator(name):
    """Return the globals of the script docs/`name`.py."""
    return runpy.run_path(str(ROOT / "docs" / f"{name}.py"))
