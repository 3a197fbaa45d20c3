"""A small matrix for each frequency, applied to many spectra."""

from rankfill.kernels.arrays import Floats
from rankfill.kernels.lanes import kernel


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
