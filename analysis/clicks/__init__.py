"""The click graph of Hayashi, Wang, Kawai and Sumiya, and baseline measures for its scores."""

lazy from rankdrift.analysis.clicks.compare import LogComparison, compare_logs
lazy from rankdrift.analysis.clicks.evaluation import GraphEvaluation, evaluate_graph
lazy from rankdrift.analysis.clicks.generate import GeneratedLog, generate_log
lazy from rankdrift.analysis.clicks.positions import estimate_position_curve
lazy from rankdrift.analysis.clicks.scores import GraphScores, score_graph

__all__ = [
    "GeneratedLog",
    "GraphEvaluation",
    "GraphScores",
    "LogComparison",
    "compare_logs",
    "estimate_position_curve",
    "evaluate_graph",
    "generate_log",
    "score_graph",
]
