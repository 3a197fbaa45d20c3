"""Fits a ranker, with its two settings chosen and its worth measured on held-out entries."""

from dataclasses import replace
from itertools import product

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.evaluation.validation import CrossValidation
from rankfill.kernels.arrays import Indices, rms
from rankfill.kernels.threads import in_order
from rankfill.loop.driver import Driver
from rankfill.model.model import Liking, Model
from rankfill.predictors.ranker import PatternSpectrum, Ranker, as_pattern, highest

# The first of each is kept unless another does this much better, since few entries decide.
_CUTOFFS, _LEANS, _CLEARLY = (0.25, 0.08, 0.6, 1.0), (0.0, -0.1, 0.15), 1.03
_LENGTH, _MOST_ROWS, _MOST_SCORES, SCORES_AT_ONCE = 10, 3000, 5e7, 4_000_000


def with_ranking(
    model: Model,
    validation: CrossValidation | None,
    hidden: Observed | None,
    earlier: Model | None,
    seed: int,
    driver: Driver,
) -> tuple[Model, dict[str, float]]:
    """With the figures for the report's `validation`."""
    ranker, figures = _fitted(model.dataset, hidden, earlier.ranker if earlier else None, seed, driver)
    if model.dataset.is_implicit:
        return replace(model, ranker=ranker), figures
    values = model.observed.probe(100_000)
    noise = rms(validation.hidden.values - validation.predictions) if validation else values.std()
    liking = Liking(float(values.mean() + values.std() / 4), float(max(noise, values.std() / 10, 1e-300)))
    return replace(model, ranker=ranker, liking=liking), figures


def _fitted(
    dataset: Dataset, hidden: Observed | None, earlier: Ranker | None, seed: int, driver: Driver
) -> tuple[Ranker, dict[str, float]]:
    """An `earlier` one gives its vectors to start from, and its settings."""
    pattern = as_pattern(dataset.observed.whole(), dataset.strengths)
    settings = [(earlier.cutoff, earlier.lean)] if earlier else list(product(_CUTOFFS, _LEANS))
    start, figures = earlier.vectors if earlier else None, {}
    if hidden:
        training = pattern.changed(Without(hidden))
        spectrum = PatternSpectrum.of(training, seed, start)
        rows = np.flatnonzero(hidden.counts)
        rows = rows[:: len(rows) // int(np.clip(_MOST_SCORES // pattern.shape[1], 100, _MOST_ROWS)) + 1]
        histories, wanted, tried = training.select_rows(rows), hidden.select_rows(rows), []
        for own in settings:
            driver.pause()
            ranker = Ranker.of(spectrum, training.col_counts, *own)
            tried.append(_scores(_lists(ranker, histories), wanted))
        best = int(np.argmax([ndcg * (_CLEARLY if at == 0 else 1) for at, (ndcg, _) in enumerate(tried)]))
        popular = highest(np.ones(histories.shape, np.float32), ranker.popularity, histories, _LENGTH)[0]
        figures = dict(
            zip(
                ("ndcg", "recall", "baseline_ndcg", "baseline_recall"),
                (*tried[best], *_scores(popular, wanted)),
                strict=True,
            )
        )
        figures["n_held_out"] = len(hidden)
        settings, start = settings[best:], spectrum.vectors
    driver.pause()
    return Ranker.of(PatternSpectrum.of(pattern, seed, start), pattern.col_counts, *settings[0]), figures


def _lists(ranker: Ranker, histories: Observed) -> Indices:
    m, height = histories.shape[0], SCORES_AT_ONCE // histories.shape[1] + 1
    blocks = [histories.row_block(start, min(start + height, m)) for start in range(0, m, height)]
    return np.vstack(list(in_order(lambda block: ranker.best(block, _LENGTH)[0], blocks)))


def _scores(lists: Indices, wanted: Observed) -> tuple[float, float]:
    """The mean over the rows of NDCG (Järvelin and Kekäläinen, 2002) and of recall."""
    rows = np.arange(len(lists)).repeat(lists.shape[1])
    hits, gains = (
        wanted.positions(rows, lists.ravel()).reshape(lists.shape) >= 0,
        1 / np.log2(2 + np.arange(lists.shape[1])),
    )
    ideal = np.cumsum(gains)[np.minimum(wanted.counts, len(gains)) - 1]
    return float(np.mean(hits @ gains / ideal)), float(np.mean(hits.sum(axis=1) / wanted.counts))
