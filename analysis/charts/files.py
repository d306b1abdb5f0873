"""Export a figure as SVG, PNG or PDF."""

import io
from collections.abc import Collection
from functools import cache
from typing import Any, Literal

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.style import LATIN_FONT, MEASURING_FONT, use_chart_style
from rankdrift.analysis.charts.svg import to_svg
from rankdrift.errors import InputError

Format = Literal["svg", "png", "pdf"]

_PNG_DPI = 300
_METADATA_WITHOUT_DATES: dict[str, dict[str, Any]] = {"png": {}, "pdf": {"CreationDate": None}}
# Han glyphs differ between regional fonts, so Japanese fonts take precedence.
_PREFERRED_FAMILIES = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans", "Hiragino Sans", "Yu Gothic"),
    *("Meiryo", "IPAexGothic", "IPAGothic", "MS Gothic"),
)


@use_chart_style()
def add_heading(figure: Figure, title: str, subtitle: str = "") -> None:
    """Add a title to a figure that is exported without its page, and increase its height.

    Args:
        figure: The figure to modify.
        title: The first line.
        subtitle: The second line, or "" for none.
    """
    lines = [truncate_label(line) for line in (title, subtitle) if line]
    figure.set_figheight(figure.get_figheight() + 0.2 * len(lines) + 0.1)
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=11.5)


def to_bytes(figure: Figure, file_format: Format = "svg") -> bytes:
    """Render a figure deterministically: the same figure gives the same bytes.

    SVG keeps text as text. PNG and PDF embed the glyphs, and use an installed font for any
    character that matplotlib's font lacks.

    Args:
        figure: The figure to render.
        file_format: "svg", "png" or "pdf".

    Returns:
        The content of the file.

    Raises:
        InputError: If a PNG or PDF needs a character that no installed font has.

    Example:
        ::

            Path("ranks.pdf").write_bytes(to_bytes(rank_over_time(result.points), "pdf"))
    """
    if file_format == "svg":
        return to_svg(figure, standalone=True).encode()
    buffer = io.BytesIO()
    with use_chart_style():
        texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
        families = _select_font_families(
            {character for text in texts for character in text.get_text()}
        )
        original_families = [text.get_fontfamily() for text in texts]
        for text in texts:
            text.set_fontfamily(families)
        # Publishers prefer Type 42 (TrueType), but matplotlib would also declare non-TrueType CJK
        # fonts as Type 42, which strict PDF readers reject.
        with rc_context({"pdf.fonttype": 42 if families == [LATIN_FONT] else 3}):
            figure.savefig(
                buffer,
                format=file_format,
                dpi=_PNG_DPI,
                metadata=_METADATA_WITHOUT_DATES[file_format],
            )
        for text, family in zip(texts, original_families, strict=True):
            text.set_fontfamily(family)
    return buffer.getvalue()


def _select_font_families(characters: Collection[str]) -> list[str]:
    """Return font families that together cover `characters`, or raise InputError."""
    missing = {ord(character) for character in characters if cell_len(character)}
    families = []
    for list_families in (_list_font_families, _rescan_font_families):
        for family in list_families():
            if covered := missing & _get_code_points(family):
                families.append(family)
                missing -= covered
            if not missing:
                return families if LATIN_FONT in families else [LATIN_FONT, *families]
    raise InputError(
        f"No installed font has {''.join(map(chr, sorted(missing)[:8]))!r}, which a figure needs. "
        "For Japanese, install Noto Sans CJK (`apt install fonts-noto-cjk`, or "
        "https://fonts.google.com/noto). SVG figures need no font."
    )


def _list_font_families() -> list[str]:
    fonts = font_manager.fontManager.ttflist
    installed = {font.name for font in fonts if font.weight == 400} - {MEASURING_FONT}
    preferred = [name for name in (LATIN_FONT, *_PREFERRED_FAMILIES) if name in installed]
    return [*preferred, *sorted(installed.difference(preferred))]


def _rescan_font_families() -> list[str]:
    """Return the font families after refreshing matplotlib's cache, which omits newer fonts."""
    font_manager.fontManager.ttflist = font_manager.FontManager().ttflist
    return _list_font_families()


@cache
def _get_code_points(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())
