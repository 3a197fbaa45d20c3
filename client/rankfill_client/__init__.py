"""A client for the rankfill matrix completion service. The scikit-learn imputer is in `rankfill_client.imputer`."""

from rankfill_client.client import Client
from rankfill_client.fit import Fit
from rankfill_client.portable.fits import RankfillWarning
from rankfill_client.transport import RankfillError

__all__ = ["Client", "Fit", "RankfillError", "RankfillWarning"]
