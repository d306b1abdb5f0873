"""Rendering of results in Jupyter, with the report's sections and templates."""

from rankdrift.analysis.clicks.compare import LogComparison
from rankdrift.analysis.clicks.edges import Explanation
from rankdrift.analysis.clicks.evaluation import GraphEvaluation
from rankdrift.analysis.clicks.scores import GraphScores
from rankdrift.analysis.drift import Drift
from rankdrift.analysis.drift.performance_result import PerformanceDrift
from rankdrift.analysis.referrals.attention import Attention
from rankdrift.analysis.referrals.result import ReferralRegression
from rankdrift.analysis.sales.prediction_result import Prediction
from rankdrift.analysis.sales.result import Regression
from rankdrift.db.frames import STUDY_PANEL
from rankdrift.report.blocks import Section
from rankdrift.report.notebook_sections import (
    build_comparison_section,
    build_evaluation_section,
    build_explanation_section,
    build_prediction_section,
    build_scores_section,
)
from rankdrift.report.sales import build_sales_section
from rankdrift.report.sections import build_analysis_sections
from rankdrift.report.templating import render_template
from rankdrift.results import Results, format_sales_title


def render_result(result: object) -> str:
    """Render a result as an HTML fragment that has no script and styles only its own elements.

    Args:
        result: The result of an analysis, or of `analyse_all`.

    Returns:
        The findings, tables and figures. All text from the data is escaped.

    Raises:
        TypeError: `result` is not one of those types.
    """
    not_run = result.not_run if isinstance(result, Results) else []
    return render_template("notebook.html", sections=_build_sections(result), not_run=not_run)


def _build_sections(result: object) -> list[Section]:
    match result:
        case Results():
            return build_analysis_sections(result)
        case Regression():
            return [build_sales_section("sales", format_sales_title(STUDY_PANEL), result)]
        case Prediction():
            return [build_prediction_section(result)]
        case Drift():
            return build_analysis_sections(Results(drift=result))
        case PerformanceDrift():
            return build_analysis_sections(Results(performance=result))
        case ReferralRegression():
            return build_analysis_sections(Results(referrals=result))
        case Attention():
            return build_analysis_sections(Results(attention=result))
        case GraphEvaluation():
            return [build_evaluation_section(result)]
        case GraphScores():
            return [build_scores_section(result)]
        case LogComparison():
            return [build_comparison_section(result)]
        case Explanation():
            return [build_explanation_section(result)]
    raise TypeError(f"result must be an analysis result; got {type(result).__name__}.")
