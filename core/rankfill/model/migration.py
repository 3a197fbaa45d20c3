"""Brings what an earlier release stored to today's format."""

from typing import Any

_RENAMED_IN_FORMAT_2 = {
    "knee": "threshold",
    "row_misfits": "row_residuals",
    "col_misfits": "col_residuals",
    "row_doubts": "row_variances",
    "col_doubts": "col_variances",
    "reach": "gap_depth",
    "doubts": "depth_factors",
}


def model_of_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had a field of the model for each kind of predictor."""
    old = _renamed(stored)
    factors, limits, blocks, calibration = old["surface"], old["limits"], old["blocks"], old["spread"]
    predictor = {"$kind": "glrm", **old["factors"]} if old["factors"] else {"$kind": "low_rank", "factors": factors}
    if blocks:
        predictor = {"$kind": "within_blocks", "base": predictor, "blocks": blocks}
    if calibration:
        calibration |= _picked(old, "coverage", "n_draws", "seed", "blocks")
    if correction := old["correction"]:
        own = _picked(correction, "changes", "row_weights")
        predictor = {"$kind": "blend", "base": predictor, "factors": factors, "limits": limits, **own}
        calibration = calibration and calibration | _picked(correction, "gap_depth", "depth_factors")
    return {
        "predictor": predictor,
        "factors": factors,
        "calibration": calibration,
        "diagnostics": _picked(old, "suspects", "held_out"),
        **_picked(old, "limits", "category_codes"),
    }


def _renamed(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {_RENAMED_IN_FORMAT_2.get(key, key): _renamed(value) for key, value in tree.items()}


def _picked(tree: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: tree[key] for key in keys}
