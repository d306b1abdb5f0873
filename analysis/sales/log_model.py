"""The design matrix of log sales ~ log views + week + log(rank + 1) + log snippet length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import BoolArray, FloatArray, IndexArray
from rankdrift.analysis.sales.controls import CONTROL_PREFIX, build_control_terms

_COLLINEARITY_TOLERANCE = 1e-12  # minimum ratio of residual to total sum of squares


def build_term_matrix(rows: pd.DataFrame, terms: Sequence[str]) -> FloatArray:
    """Return one column for each of `terms`: intercept, views, week, rank or snippet."""
    columns = {
        "intercept": lambda: np.ones(len(rows)),
        "views": lambda: np.log(rows["views"].to_numpy()),
        "week": lambda: rows["week"].to_numpy(dtype=float),
        "rank": lambda: np.log1p(rows["search_rank"].to_numpy()),
        "snippet": lambda: np.log(rows["snippet_chars"].to_numpy()),
    }
    return np.column_stack([columns[term]() for term in terms])


def has_positive_values(rows: pd.DataFrame, terms: Sequence[str]) -> pd.Series:
    """Return the mask of rows whose logs exist. A censored row uses its cutoff as sales."""
    is_positive = (rows["sales"].fillna(rows["cutoff"]) > 0) & (rows["views"] > 0)
    return is_positive & (rows["snippet_chars"] > 0) if "snippet" in terms else is_positive


def compute_residual(column: FloatArray, others: FloatArray) -> FloatArray | None:
    """Return the residual of `column` regressed on `others`, or None if they are collinear."""
    residual = column - others @ np.linalg.lstsq(others, column)[0]
    return residual if residual @ residual > _COLLINEARITY_TOLERANCE * (column @ column) else None


@dataclass(frozen=True)
class LogDesign:
    terms: tuple[str, ...]
    x: FloatArray
    y: FloatArray  # log sales, or log cut-off where censored
    censored: BoolArray
    work: IndexArray
    names: list[str]  # work names, by work index

    def drop_collinear_terms(self) -> LogDesign:
        """Drop each term that is collinear with the preceding terms on the uncensored rows."""
        uncensored, kept = self.x[~self.censored], [0]
        for column in range(1, len(self.terms)):
            if compute_residual(uncensored[:, column], uncensored[:, kept]) is not None:
                kept.append(column)
        terms = tuple(self.terms[column] for column in kept)
        return LogDesign(terms, self.x[:, kept], self.y, self.censored, self.work, self.names)

    def reverse(self) -> LogDesign:
        """Exchange log sales and log views, and drop the censored rows.

        Sales are a regressor in the result, so selecting rows by them causes no bias.
        """
        kept, column = ~self.censored, self.terms.index("views")
        x = self.x[kept]
        x[:, column] = self.y[kept]
        works, work = np.unique(self.work[kept], return_inverse=True)
        return replace(
            self,
            terms=(*self.terms[:column], "sales", *self.terms[column + 1 :]),
            x=x,
            y=self.x[kept, column],
            censored=self.censored[kept],
            work=work,
            names=[self.names[index] for index in works],
        )

    def drop_work(self, work: int) -> LogDesign:
        kept = self.work != work
        return LogDesign(
            self.terms,
            self.x[kept],
            self.y[kept],
            self.censored[kept],
            self.work[kept] - (self.work[kept] > work),
            self.names[:work] + self.names[work + 1 :],
        )


def has_control_values(rows: pd.DataFrame, controls: Sequence[str]) -> pd.Series:
    """Return the mask of rows in which each of `controls` is known."""
    return rows[[CONTROL_PREFIX + control for control in controls]].notna().all(axis=1)


def build_log_design(
    rows: pd.DataFrame, terms: Sequence[str], controls: Sequence[str] = ()
) -> LogDesign:
    """Build the design from those `rows` that have positive values and every control."""
    rows = rows[has_positive_values(rows, terms) & has_control_values(rows, controls)]
    control_columns = [CONTROL_PREFIX + control for control in controls]
    for column in control_columns:
        if not pd.api.types.is_numeric_dtype(rows[column]):
            # The coefficient of an entirely censored category diverges, which removes its rows.
            rows = rows[rows[column].isin(rows[column][rows["sales"].notna()])]
    control_terms = {
        term: values
        for column in control_columns
        for term, values in build_control_terms(rows, column).items()
    }
    x = np.column_stack([build_term_matrix(rows, terms), *control_terms.values()])
    work, names = pd.factorize(rows["work"], sort=True)
    y = np.log(rows["sales"].fillna(rows["cutoff"]).to_numpy())
    return LogDesign(
        (*terms, *control_terms), x, y, rows["sales"].isna().to_numpy(), work, list(names)
    )
