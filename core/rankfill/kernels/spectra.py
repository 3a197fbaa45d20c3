"""The inner loops of smoothing series: a small matrix for each frequency, and a banded solve."""

from rankfill.kernels.arrays import Floats
from rankfill.kernels.compiling import kernel


@kernel
def mix(matrices: Floats, spectra: Floats, mixed: Floats) -> None:
    """Adds matrices[:, :, f] @ spectra[k, :, f] to mixed[k, :, f]. Real and imaginary parts alternate in both."""
    for series in range(len(spectra)):
        for row in range(len(matrices)):
            out = mixed[series, row]
            for col in range(len(matrices)):
                factors, own = matrices[row, col], spectra[series, col]
                for at in range(len(factors)):
                    out[2 * at] += factors[at] * own[2 * at]
                    out[2 * at + 1] += factors[at] * own[2 * at + 1]


@kernel
def solve_banded(root: Floats, values: Floats) -> None:
    """Replaces each row by its solution. `root[i, k]` is the Cholesky factor at (i + k, i), inverted for k = 0.

    LAPACK's holds the GIL through scipy, and is several times slower on so narrow a band.
    """
    count, width = root.shape
    for own in values:
        for at in range(count):
            total = own[at]
            for back in range(min(width - 1, at), 0, -1):
                total -= root[at - back, back] * own[at - back]
            own[at] = total * root[at, 0]
        for at in range(count - 1, -1, -1):
            total = own[at]
            for ahead in range(min(width, count - at) - 1, 0, -1):
                total -= root[at, ahead] * own[at + ahead]
            own[at] = total * root[at, 0]
