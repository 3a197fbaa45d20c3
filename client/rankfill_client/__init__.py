"""A client for the rankfill matrix completion service. The scikit-learn imputer is in `rankfill_client.imputer`."""

from rankfill_client.client import Client, Fit, RankfillWarning
from rankfill_client.transport import RankfillError

__all__ = ["Client", "Fit", "RankfillError", "RankfillWarning"]
