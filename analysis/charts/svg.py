"""Render a figure as SVG for a web page."""

import io
import re
from hashlib import sha256
from xml.etree import ElementTree

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from rankdrift.analysis.charts.style import LATIN_FONT, MEASURING_FONT, use_chart_style

_SVG_NAMESPACE = "http://www.w3.org/2000/svg"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# The browser selects the font. None of these is wider than the font used for the layout.
_FONT_FAMILIES = (
    "system-ui, 'Helvetica Neue', Arial, 'Hiragino Sans', 'Noto Sans CJK JP', sans-serif"
)
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")


def to_svg(figure: Figure, *, name: str = "", standalone: bool = False) -> str:
    """Render a figure as an `<svg>` element. Text remains text, and is escaped.

    Args:
        figure: The figure to render.
        name: The prefix of the element's ids; by default a hash of the drawing.
        standalone: Whether to set the physical width and height, for a separate file. Otherwise the
            element scales to its container.

    Returns:
        The SVG markup.

    Example:
        ::

            html = f"<figure>{to_svg(rank_over_time(result.points))}</figure>"
    """
    buffer = io.BytesIO()
    with use_chart_style():
        # savefig would draw everything twice.
        FigureCanvasSVG(figure).print_svg(buffer, metadata=_NO_METADATA)
    root = ElementTree.fromstring(buffer.getvalue())
    prefix = f"{name or sha256(buffer.getvalue()).hexdigest()[:8]}-"
    for definitions in root.findall(f"{{{_SVG_NAMESPACE}}}defs[{{{_SVG_NAMESPACE}}}style]"):
        root.remove(definitions)  # its CSS rule would apply to the entire page
    for element in root.iter():
        _normalize_element(element, prefix)
    size = {dimension: root.attrib[dimension] for dimension in ("width", "height") if standalone}
    root.attrib = {
        "xmlns": _SVG_NAMESPACE,
        "class": "chart",
        **size,
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": str(figure.get_label()),
        "font-family": _FONT_FAMILIES,
        "stroke-linejoin": "round",
    }
    return ElementTree.tostring(root, encoding="unicode")


def _normalize_element(element: ElementTree.Element, prefix: str) -> None:
    """Strip namespaces and whitespace from `element`, prefix its ids and truncate coordinates."""
    element.tag = element.tag.rpartition("}")[2]
    attributes = element.attrib
    element.tail = None
    if element.tag != "text":
        element.text = None
    if (name := attributes.pop("id", None)) and element.tag != "g":
        attributes["id"] = prefix + name
    if target := attributes.pop(_XLINK_HREF, None):
        attributes["href"] = target.replace("#", f"#{prefix}")
    if "clip-path" in attributes:
        attributes["clip-path"] = attributes["clip-path"].replace("#", f"#{prefix}")
    if "style" in attributes:
        family = f"font-family: '{LATIN_FONT}', '{MEASURING_FONT}'"
        attributes["style"] = attributes["style"].replace(f"; {family}", "")
    for name in {"d", "x", "y"}.intersection(attributes):
        attributes[name] = " ".join(_LONG_DECIMALS.sub(r"\1", attributes[name]).split())
