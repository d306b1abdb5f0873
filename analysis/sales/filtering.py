"""Row filters for a panel. Conditions are parsed and interpreted, never executed as code."""

import ast
import operator
from collections.abc import Iterable
from difflib import get_close_matches
from functools import reduce
from typing import Any

import pandas as pd

from rankdrift.errors import InputError

_MAX_CONDITION_CHARS = 10_000
_HINT = "Write comparisons of a column with a value, such as: week <= 8 and work != 'Title'"
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def mark_excluded_rows(
    rows: pd.DataFrame, where: str | None, exclude: Iterable[str]
) -> pd.DataFrame:
    """Return `rows` with `excluded` true where `where` fails or the work is in `exclude`."""
    names = [exclude] if isinstance(exclude, str) else [str(name) for name in exclude]
    _require_works(rows, names)
    excluded = rows["work"].isin(names)
    if where is not None:
        excluded |= ~_match_rows(rows, where)
    if excluded.all():
        raise InputError("No rows remain after --where and --exclude.")
    return rows.assign(excluded=excluded)


def _require_works(rows: pd.DataFrame, names: list[str]) -> None:
    works = set(rows["work"].unique())
    for name in names:
        if name not in works:
            suggestions = get_close_matches(name, sorted(works), n=1)
            hint = f" Did you mean {suggestions[0]!r}?" if suggestions else ""
            raise InputError(f"The panel has no work named {name!r}.{hint}")


def _match_rows(rows: pd.DataFrame, condition: str) -> pd.Series:
    """Return the rows' match mask. As in SQL, a comparison with a missing value never matches."""
    if len(condition) > _MAX_CONDITION_CHARS:
        raise InputError(f"The condition is longer than {_MAX_CONDITION_CHARS:,} characters.")
    try:
        mask = _evaluate_node(ast.parse(condition.strip(), mode="eval").body, rows)
    except InputError:
        raise
    except SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError:
        raise InputError(f"Cannot parse the condition {condition!r}. {_HINT}") from None
    return mask.fillna(False).astype(bool)


def _evaluate_node(node: ast.expr, rows: pd.DataFrame) -> pd.Series:
    match node:
        case ast.BoolOp(op=boolean_operator, values=operands):
            combine = operator.and_ if isinstance(boolean_operator, ast.And) else operator.or_
            return reduce(combine, (_evaluate_node(operand, rows) for operand in operands))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ~_evaluate_node(operand, rows)
        case ast.Compare(left=first, ops=operators, comparators=right_operands):
            comparisons = zip([first, *right_operands], operators, right_operands, strict=False)
            return reduce(
                operator.and_,
                (_evaluate_comparison(*comparison, rows) for comparison in comparisons),
            )
    raise SyntaxError


def _evaluate_comparison(
    left: ast.expr, comparator: ast.cmpop, right: ast.expr, rows: pd.DataFrame
) -> pd.Series:
    if isinstance(comparator, ast.In | ast.NotIn):
        if not isinstance(right, ast.List | ast.Tuple | ast.Set):
            right = ast.List([right])
        if not right.elts:
            raise SyntaxError
        is_member = reduce(
            operator.or_,
            (_evaluate_comparison(left, ast.Eq(), element, rows) for element in right.elts),
        )
        return is_member if isinstance(comparator, ast.In) else ~is_member
    values = [_evaluate_operand(left, rows), _evaluate_operand(right, rows)]
    columns = [value for value in values if isinstance(value, pd.Series)]
    if not columns or type(comparator) not in _COMPARISONS:
        raise SyntaxError
    if _is_number(values[0]) != _is_number(values[1]):
        raise InputError(f"The condition compares a number with text, at {columns[0].name}.")
    if isinstance(comparator, ast.Eq | ast.NotEq) and columns[0].name == "work":
        _require_works(rows, [value for value in values if isinstance(value, str)])
    is_missing = reduce(operator.or_, (column.isna() for column in columns))
    return _COMPARISONS[type(comparator)](*values).astype("boolean").mask(is_missing)


def _evaluate_operand(node: ast.expr, rows: pd.DataFrame) -> Any:
    if not isinstance(node, ast.Name):
        value = ast.literal_eval(node)
        if not isinstance(value, int | float | str):
            raise SyntaxError
        return value
    if node.id not in rows:
        available = ", ".join(str(name) for name in rows if rows[name].notna().any())
        raise InputError(
            f"The panel has no column {node.id!r}. Put string literals in quotes. "
            f"Columns: {available}."
        )
    return rows[node.id]


def _is_number(value: object) -> bool:
    if isinstance(value, pd.Series):
        return pd.api.types.is_numeric_dtype(value)
    return not isinstance(value, str)
