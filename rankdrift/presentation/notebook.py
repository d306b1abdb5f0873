"""The base class that makes a result display as HTML in Jupyter."""

lazy from rankdrift.report.notebook import render_result


class NotebookDisplay:
    """Implements IPython's rich display protocol. The renderer is imported on first use."""

    def _repr_html_(self) -> str:
        return render_result(self)
