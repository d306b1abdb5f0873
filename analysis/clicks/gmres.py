"""Flexible GMRES.

scipy's `gmres` supports only a fixed preconditioner, and sums with threaded BLAS, whose last digits
depend on the number of cores.
"""

from collections.abc import Callable

import numpy as np

from rankdrift.analysis.clicks.arrays import FloatArray
from rankdrift.errors import InputError

_RESTART_LENGTH = 50
_MAX_RESTARTS = 200

Operator = Callable[[FloatArray], FloatArray]


def solve_gmres(
    multiply: Operator, rhs: FloatArray, tolerance: float, preconditioner: Operator | None = None
) -> FloatArray:
    """Return x such that the L2 norm of `rhs - multiply(x)` is at most `tolerance`.

    `preconditioner` solves the same system approximately for any right-hand side, which reduces the
    number of calls to `multiply`.
    """
    solution, residual = np.zeros(len(rhs)), rhs
    for _ in range(_MAX_RESTARTS):
        residual_norm = np.sqrt(_compute_dot_product(residual, residual))
        basis, directions = [residual / residual_norm], []
        hessenberg = np.zeros((_RESTART_LENGTH + 1, _RESTART_LENGTH))
        for basis_size in range(1, _RESTART_LENGTH + 1):
            directions.append(preconditioner(basis[-1]) if preconditioner else basis[-1])
            vector, column = multiply(directions[-1]), hessenberg[:, basis_size - 1]
            for row, basis_vector in enumerate(basis):
                column[row] = _compute_dot_product(basis_vector, vector)
                vector -= column[row] * basis_vector
            column[basis_size] = np.sqrt(_compute_dot_product(vector, vector))
            q, r = np.linalg.qr(hessenberg[: basis_size + 1, :basis_size], mode="complete")
            if has_converged := abs(q[0, basis_size]) * residual_norm <= tolerance:
                break
            basis.append(vector / column[basis_size])
        coefficients = np.linalg.solve(r[:basis_size], q[0, :basis_size] * residual_norm)
        for coefficient, direction in zip(coefficients, directions, strict=True):
            solution += coefficient * direction
        if has_converged:
            return solution
        residual = rhs - multiply(solution)
    raise InputError(
        f"GMRES did not converge in {_MAX_RESTARTS} restarts (tolerance={tolerance:.3g}). "
        "Use a lower damping."
    )


def _compute_dot_product(first: FloatArray, second: FloatArray) -> float:
    return float(np.einsum("i,i", first, second))
