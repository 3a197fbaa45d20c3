"""How good a completion's fills are, and what to beware of, in a sentence each."""

from typing import Any

from rankfill.model.report import WarningCode

# By the held-out error, as a share of that of column means.
_GRADES = (0.25, "very good"), (0.6, "good"), (0.85, "fair"), (0.97, "rough")
# The gravest first.
_CAUTIONS = {
    WarningCode.UNDERDETERMINED: "too little is known to settle some of the fills",
    WarningCode.NOT_CONVERGED: "the solver stopped before it was done",
    WarningCode.DISCONNECTED: "parts of the table have nothing in common, and say nothing about each other",
    WarningCode.ERROR_IS_LOWER_BOUND: "the real error may be well above this",
    WarningCode.SUSPECT_ENTRIES: "some known cells look like typing errors, and were not used",
    WarningCode.COLUMNS_WORSE_THAN_MEANS: "in some columns the mean would do better",
    WarningCode.EMPTY_ROWS: "some rows have no known value, so their fills are mere guesses",
    WarningCode.EMPTY_COLUMNS: "some columns have no known value",
}


def verdict(result: dict[str, Any]) -> str:
    validation, codes = result["validation"], {warning["code"] for warning in result["warnings"]}
    cautions = [caution for code, caution in _CAUTIONS.items() if code in codes][:2]
    if hard := (validation or {}).get("hard_to_predict"):
        cautions.append(f"{', '.join(hard[:3])}{' and others' * (len(hard) > 3)} could hardly be predicted")
    return _quality(validation) + (f" Beware: {'; '.join(cautions[:2])}." if cautions else "")


def _quality(validation: dict[str, Any] | None) -> str:
    if validation and not validation["baseline_rmse"] and validation.get("ndcg") is not None:
        return (
            f"The recommendations score {validation['ndcg']:.2f} out of 1 on entries that were hidden from them, "
            f"against {validation['baseline_ndcg']:.2f} for the most popular columns."
        )
    if not (validation and validation["baseline_rmse"]):
        return "The fills could not be tested, as no known cells were set aside for that."
    share = validation["rmse"] / validation["baseline_rmse"]
    if share < 0.005:
        return "The fills are close to exact: known cells that were hidden as a test came back almost unchanged."
    if grade := next((word for most, word in _GRADES if share <= most), None):
        return (
            f"The fills are {grade}: tested on known cells, their error is {share:.0%} of that of each column's mean."
        )
    return "The fills are no better than each column's mean, as tested on known cells."
