"""Fits a model's calibration: how the size of an error depends on its cell, and how errors of that size are spread."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Entries
from rankfill.data.gaps import CLASS_DEPTHS
from rankfill.evaluation.covariates import OF_CELL, OF_COL, OF_DEPTH, OF_LEVEL, OF_ROW, count_terms, depth_terms
from rankfill.evaluation.shift import ERROR_RIDGE
from rankfill.evaluation.validation import CrossValidation
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.linalg.glm import gamma_regression
from rankfill.linalg.products import Minus
from rankfill.model.calibration import Calibration, CellTerms
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.scales import Scales
from rankfill.preprocessing.standardization import ZScores, column_deviations
from rankfill.solvers.base import Estimate

# A row's or column's own errors are shrunk toward the common level with the weight of this many entries.
_PRIOR_ENTRIES = 10
_NORMAL_SCORES = np.array([NormalDist(0, math.sqrt(math.pi / 2)).inv_cdf((k + 0.5) / 1000) for k in range(1000)])
_CELLS_AT_ONCE = 1 << 14

Blind = tuple[Flags, Flags]
"""The rows and the columns that the entries do not determine."""


def untested(blind: Blind, validation: CrossValidation) -> Blind:
    """Without the thin rows, or columns, where enough held-out entries were in such ones to measure their errors."""

    def of_side(flags: Flags, counts: Indices, terms: Floats) -> Flags:
        as_thin = terms[:, 0] <= np.log1p(counts[flags].max(initial=0) + 0.5)
        return np.asarray(flags & (as_thin.sum() < 3 * _PRIOR_ENTRIES))

    entries, described = validation.entries, validation.described
    return of_side(blind[0], entries.counts, described[:, OF_ROW]), of_side(
        blind[1], entries.col_counts, described[:, OF_COL]
    )


def assumed(entries: Entries, error: float, blind: Blind, terms: CellTerms) -> Calibration:
    """With nothing held out: normal errors, at this share of each column's deviation."""
    (m, n), scores = entries.shape, _by_magnitude(_NORMAL_SCORES)
    blind = blind[0] | (entries.counts == 0), blind[1] | (entries.col_counts == 0)
    return Calibration(
        _deviations(entries),
        np.ones(n),
        np.ones(m),
        np.full(n, error),
        *blind,
        scores,
        terms=terms,
        slopes=np.zeros(3),
    )


def calibrated(
    validation: CrossValidation,
    final: Estimate,
    limits: Limits,
    blind: Blind,
    depth: Indices | None,
    scales: Scales | None,
) -> Calibration:
    """From a gamma regression of the held-out errors on their covariates, and on their records' residuals.

    With `scales`, the errors are on those, and the low-rank part's residuals are taken to say nothing of them.
    """
    entries, hidden, transposed = validation.entries, validation.hidden, validation.transposed
    terms, predictions = validation.covariates.terms, validation.predictions
    stand_ins = _stand_ins(entries.counts if transposed else entries.col_counts, is_ordered=depth is not None)
    if scales and scales.of_amounts.any():
        scales = replace(scales.of(stand_ins), by_row=transposed) if scales.by_row == transposed else scales
        entries, own_scales = scales.of_entries(entries.whole()), scales.at(hidden.rows, hidden.cols)
        hidden, predictions = hidden._replace(values=own_scales.forward(hidden.values)), own_scales.forward(predictions)
        turned = entries.T if transposed else entries
        units = np.array([turned.col_means(), column_deviations(turned)])[:, stand_ins]
        terms = replace(terms, units=ZScores(*(units[..., None] if transposed else units)))
    records, variables = (hidden.cols, hidden.rows) if transposed else (hidden.rows, hidden.cols)
    deviations = _deviations(entries.T if transposed else entries)[stand_ins]

    def log_scales(estimate: Estimate, seen: Entries) -> tuple[Floats, Floats]:
        if scales:
            return np.zeros(entries.shape[transposed]), np.zeros(len(deviations))
        residuals, factors = _residuals(estimate, limits, seen), estimate.factors
        by_record, by_variable = _residual_scales(*((residuals.T, factors.T) if transposed else (residuals, factors)))
        return np.log(by_record), np.log(np.clip(by_variable / deviations, 1e-15, 1e15))

    # A variable keeps the scale that it has in the folds, where its errors are measured.
    by_record, by_variable = np.zeros(len(records)), np.zeros(len(deviations))
    ends = np.cumsum([len(fold.holdout.hidden) for fold in validation.folds])
    for fold, own in zip(validation.folds, np.split(np.arange(len(records)), ends[:-1]), strict=True):
        of_fold = log_scales(fold.estimate, fold.holdout.training)
        by_record[own], by_variable = of_fold[0][records[own]], by_variable + of_fold[1] / len(ends)
    features = np.column_stack([validation.described, by_record, by_variable[variables]])
    features[:, OF_DEPTH] *= depth is not None
    # Corrections have moved the fills since.
    features.T[OF_LEVEL] = terms.at(hidden.rows, hidden.cols, predictions)[:2]
    errors = (hidden.values - predictions) / (deviations[variables] * np.exp(features[:, -2:].sum(axis=1)))
    coefficients = gamma_regression(features, np.abs(errors) + 1e-14, ERROR_RIDGE, validation.shift.weights)
    scaled = errors * np.exp(-coefficients[0] - features @ coefficients[1:])
    factors, scores = _by_variable(scaled, variables, len(deviations), validation)

    intercept, slopes, (of_record, of_variable) = coefficients[0], coefficients[1:], coefficients[-2:]
    # With more entries to meet, the final fit has larger residuals than a fold, but not larger errors.
    of_final = log_scales(final, entries)[0]
    sides = [
        (1 + of_record) * (of_final + by_record.mean() - of_final[records].mean()),
        (1 + of_variable) * by_variable,
    ]
    by_row, by_col = sides[::-1] if transposed else sides
    n_empty = [features[:, side][:, -1].sum() for side in (OF_ROW, OF_COL)]
    return Calibration(
        deviations,
        math.exp(intercept) * factors,
        np.exp(by_row + count_terms(entries.counts) @ slopes[OF_ROW]),
        np.exp(by_col + count_terms(entries.col_counts) @ slopes[OF_COL]),
        blind[0] | ((entries.counts == 0) & (n_empty[0] < _PRIOR_ENTRIES)),
        blind[1] | ((entries.col_counts == 0) & (n_empty[1] < _PRIOR_ENTRIES)),
        _resampled(scores, validation.shift.weights),
        gap_depth=depth,
        depth_factors=np.exp(depth_terms(CLASS_DEPTHS) @ slopes[OF_DEPTH]),
        terms=terms,
        slopes=slopes[OF_CELL],
        transposed=transposed,
        scales=scales or Scales.none(1),
    )


def _stand_ins(counts: Indices, is_ordered: bool) -> Indices:
    """Each variable itself. Along an order, one with no entries has the scale and the units of the nearest."""
    places, filled = np.arange(len(counts)), np.flatnonzero(counts)
    return filled[np.rint(np.interp(places, filled, np.arange(len(filled)))).astype(int)] if is_ordered else places


def _by_variable(
    scaled: Floats, variables: Indices, n_variables: int, validation: CrossValidation
) -> tuple[Floats, Floats]:
    """A factor for each, as one can be easy to fit and hard to predict; and each error over other clusters' factor.

    Entries that were hidden together have much the same error, so they count for less.
    """
    keys, shift = validation.clusters * n_variables + variables, validation.shift.weights
    _, groups, group_sizes = np.unique(keys, return_inverse=True, return_counts=True)
    weights, typical = (
        np.minimum(shift, 1) / group_sizes[groups] ** 0.7,
        max(float(np.mean(shift * np.abs(scaled))), 1e-14),
    )
    terms = (typical, weights * np.abs(scaled)), (1.0, weights)
    totals = [_PRIOR_ENTRIES * prior + np.bincount(variables, own, n_variables) for prior, own in terms]
    others = [
        total[variables] - np.bincount(groups, own)[groups] for total, (_, own) in zip(totals, terms, strict=True)
    ]
    return totals[0] / totals[1], scaled / np.maximum(others[0] / others[1], 1e-14)


def _residuals(estimate: Estimate, limits: Limits, entries: Entries) -> Entries:
    if predictor := estimate.predictor:
        known = entries.whole()
        parts = (slice(start, start + _CELLS_AT_ONCE) for start in range(0, len(known), _CELLS_AT_ONCE))
        fitted = [limits.clip(predictor.at(known.rows[own], known.cols[own]), known.cols[own]) for own in parts]
        return known.with_values(known.values - np.concatenate(fitted))
    m, n = entries.shape
    return entries.changed(
        Minus(estimate.factors.row_factors(np.arange(m)), estimate.factors.col_factors(np.arange(n)))
    )


def _resampled(scores: Floats, weights: Floats) -> Floats:
    """As many scores, by magnitude, each as often as its weight says: weighted conformal (Tibshirani et al., 2019)."""
    order = np.argsort(np.abs(scores))
    places = np.searchsorted(np.cumsum(weights[order]), np.arange(len(scores)) + 0.5)
    return scores[order.take(places, mode="clip")]


def _residual_scales(residuals: Entries, factors: Factors) -> tuple[Floats, Floats]:
    """A factor for each row and each column in the mean absolute residual, shrunk toward the common level."""
    row_scales = factors.row_scales / factors.row_scales.max()
    sums = residuals.changed(Standardized.of(residuals.shape, scales=(row_scales, factors.col_scales))).col_totals(
        np.abs
    )
    typical = float(sums.sum()) / len(residuals)
    if not typical:
        return np.maximum(row_scales, 1e-30), np.zeros(residuals.shape[1])
    by_col = (_PRIOR_ENTRIES + sums / typical) / (_PRIOR_ENTRIES + residuals.col_counts) * factors.col_scales
    sizes = residuals.changed(Standardized.of(residuals.shape, scales=(row_scales, by_col), unit=typical))
    by_row = (_PRIOR_ENTRIES + sizes.row_totals(np.abs)) / (_PRIOR_ENTRIES + residuals.counts)
    return by_row * np.maximum(row_scales, 1e-30), by_col * typical


def _deviations(observed: Entries) -> Floats:
    """As a mean absolute error. A column with too few entries to tell leans on the typical one."""
    own, counts = column_deviations(observed), observed.col_counts
    overall = observed.changed(Standardized.of(observed.shape, offsets=(0.0, observed.mean()))).rms() or observed.rms()
    typical = np.median(own[counts > 2]) if (counts > 2).any() else overall
    deviations = np.where(counts > 1, np.where(counts < _PRIOR_ENTRIES, np.clip(typical, own, 10 * own), own), typical)
    return np.maximum(deviations, 1e-250) * math.sqrt(2 / math.pi)


def _by_magnitude(scores: Floats) -> Floats:
    return scores[np.argsort(np.abs(scores))]
