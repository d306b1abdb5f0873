"""The Jinja environment that the report and notebook output share."""

import re
from collections.abc import Iterable
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from rankdrift.analysis.charts import to_svg
from rankdrift.report.print_layout import split_table

_COMMAND_PATTERN = re.compile(r"`(rankdrift [^`]+)`")


def render_template(
    template_name: str, figure_names: Iterable[str] = (), **variables: object
) -> str:
    """Render a template with autoescaping.

    Args:
        template_name: A file in templates/.
        figure_names: The id prefix of each figure. The default is a hash of the drawing, so that
            different figures in the outputs of one notebook have different ids.
        **variables: The template's variables.

    Returns:
        The HTML.
    """
    environment = Environment(
        loader=PackageLoader("rankdrift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    names = iter(figure_names)
    environment.filters["svg"] = lambda chart: Markup(to_svg(chart.draw(), name=next(names, "")))
    environment.filters["format_commands"] = lambda text: Markup(
        _COMMAND_PATTERN.sub(r"<code>\1</code>", str(escape(text)))
    )
    environment.filters["split_table"] = split_table
    shared_css = Markup((files("rankdrift") / "templates/rankdrift.css").read_text("utf-8"))
    return environment.get_template(template_name).render(shared_css=shared_css, **variables)
