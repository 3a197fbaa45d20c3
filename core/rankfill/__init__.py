"""Matrix completion: give the entries that you know, and get the whole matrix and how far to trust it.

The scikit-learn transformer is in `rankfill.imputer`. All other modules are private.
"""

from rankfill.data.errors import InvalidInput, RankfillError, TooLarge
from rankfill.library.calls import complete, fit, inspect, load
from rankfill.library.fit import Fit
from rankfill.portable.fits import RankfillWarning

__all__ = ["Fit", "InvalidInput", "RankfillError", "RankfillWarning", "TooLarge", "complete", "fit", "inspect", "load"]
