"""Sales from Wikipedia views: the paper's models, the evidence for them, and predictions."""

lazy from rankdrift.analysis.sales.prediction import predict
lazy from rankdrift.analysis.sales.prediction_result import Prediction
lazy from rankdrift.analysis.sales.regression import regress
lazy from rankdrift.analysis.sales.result import Regression

__all__ = ["Prediction", "Regression", "predict", "regress"]
