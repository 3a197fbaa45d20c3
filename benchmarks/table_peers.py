"""Other tools for tables, each as a function from a case of `tables.py` to the filled DataFrame."""

import warnings
from functools import partial

import numpy as np
import pandas as pd


def forest(case, logs=False):
    """The missForest method: 50 extra trees for each column, in 5 rounds. A date gives its trend and its phases."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    given = _on_logs(case.given) if logs else case.given
    words = [name for name in given if given[name].dtype.kind not in "fiuM"]
    filled = given.fillna({name: given[name].mode()[0] if name in words else given[name].mean() for name in given})
    if "date" in given:
        steps, period = np.arange(len(given)), case.source.period or 1
        filled = filled.assign(date=steps, phase=steps % period)
    for _ in range(5):
        for name in given.columns[given.isna().any()]:
            features, gaps = pd.get_dummies(filled.drop(columns=name)).to_numpy(float), given[name].isna().to_numpy()
            trees = (ExtraTreesClassifier if name in words else ExtraTreesRegressor)(50, n_jobs=-1, random_state=0)
            filled[name] = filled[name].astype(object if name in words else float)
            filled.loc[gaps, name] = trees.fit(features[~gaps], given[name][~gaps]).predict(features[gaps])
    return _off_logs(filled, case.given) if logs else filled


def mice_forest(case):
    """LightGBM in 5 rounds, with predictions in place of matched donors, which gives it its lowest error."""
    import miceforest

    given = case.given.astype({name: "category" for name in case.given if case.given[name].dtype.kind not in "fiu"})
    given.columns = [f"c{at}" for at in range(given.shape[1])]
    with warnings.catch_warnings(action="ignore"):
        kernel = miceforest.ImputationKernel(given, mean_match_candidates=0, random_state=0)
        kernel.mice(5)
        return kernel.complete_data().set_axis(case.given.columns, axis=1)


def gaussian(case, logs=False):
    """One normal for the numbers and the words' indicators, by EM with a little ridge."""
    given = _on_logs(case.given) if logs else case.given
    parts = {
        name: own.to_frame() if own.dtype.kind in "fiu" else pd.get_dummies(own).astype(float).mask(own.isna(), axis=0)
        for name, own in given.items()
    }
    coded = pd.concat(parts, axis=1)
    scores = ((coded - coded.mean()) / coded.std().clip(lower=1e-9)).to_numpy(float)
    gaps, filled, covariance = np.isnan(scores), np.nan_to_num(scores), np.eye(scores.shape[1])
    patterns, among = np.unique(gaps, axis=0, return_inverse=True)
    for _ in range(20):
        mean, precision, unsure = filled.mean(axis=0), np.linalg.inv(covariance), np.zeros_like(covariance)
        for number, own in enumerate(patterns):
            rows, left = np.flatnonzero(among == number), np.linalg.inv(precision[np.ix_(own, own)])
            pull = (filled[np.ix_(rows, ~own)] - mean[~own]) @ precision[np.ix_(~own, own)]
            filled[np.ix_(rows, own)] = mean[own] - pull @ left
            unsure[np.ix_(own, own)] += len(rows) * left
        covariance = np.cov(filled.T, bias=True) + unsure / len(filled) + 0.005 * np.eye(len(mean))
    coded = pd.DataFrame(filled, coded.index, coded.columns) * coded.std() + coded.mean()
    result = pd.DataFrame(
        {
            name: coded[name][name] if own.dtype.kind in "fiu" else coded[name].idxmax(axis=1)
            for name, own in given.items()
        }
    )
    return _off_logs(result, case.given) if logs else result


def interpolate(case):
    return _each_series(case, lambda series, _: series.interpolate(limit_direction="both"))


def stl(case):
    """Interpolation around a seasonal part that is estimated again from its own fills."""
    from statsmodels.tsa.seasonal import STL

    def fill(series, period):
        filled = series.interpolate(limit_direction="both")
        for _ in range(5 if period else 0):
            seasonal = (
                STL(
                    filled,
                    period,
                    seasonal=11,
                    robust=True,
                    seasonal_jump=2,
                    trend_jump=period // 4,
                    low_pass_jump=period // 4,
                )
                .fit()
                .seasonal
            )
            filled = (series - seasonal).interpolate(limit_direction="both") + seasonal
        return filled

    return _each_series(case, fill)


def kalman(case):
    """statsmodels' local linear trend with up to six harmonics, fitted by maximum likelihood, and its smoother."""
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    def fill(series, period):
        cycles = [{"period": period, "harmonics": min(period // 2, 6)}] if period else None
        scores = ((series - series.mean()) / series.std()).to_numpy()
        with warnings.catch_warnings(action="ignore"):
            fitted = UnobservedComponents(scores, "local linear trend", freq_seasonal=cycles).fit(disp=False)
        return series.fillna(pd.Series(fitted.smoother_results.smoothed_forecasts[0] * series.std() + series.mean()))

    return _each_series(case, fill)


def interpolate_logs(case, around_trend=False):
    """Within each entity of a panel. The trend is the sum of the entities' mean changes."""
    entity, time = case.source.keys
    logs = _on_logs(case.given.drop(columns=[entity, time]))
    filled = case.given.copy()
    for name, column in logs.items():
        wide = column.set_axis(pd.MultiIndex.from_frame(case.given[[time, entity]])).unstack()
        trend = wide.diff().mean(axis=1).fillna(0).cumsum() * around_trend
        wide = wide.sub(trend, axis=0).interpolate(limit_direction="both").add(trend, axis=0)
        logs[name] = wide.stack().reindex(pd.MultiIndex.from_frame(case.given[[time, entity]])).to_numpy()
    filled[logs.columns] = _off_logs(logs, case.given[logs.columns])
    return filled


BY_KIND = {
    "mixed": {"forest": forest, "miceforest": mice_forest, "gaussian": gaussian},
    "skewed": {
        "forest": forest,
        "forest on logs": partial(forest, logs=True),
        "gaussian on logs": partial(gaussian, logs=True),
    },
    "panel": {"interpolate logs": interpolate_logs, "around trend": partial(interpolate_logs, around_trend=True)},
    "series": {"interpolate": interpolate, "STL": stl, "kalman": kalman, "forest": forest},
}


def _each_series(case, fill):
    numbers = case.given.select_dtypes("number").astype(float)
    return case.given.assign(**{name: fill(own, case.source.period) for name, own in numbers.items()})


def _shifts(table):
    """For each column that is never negative, what makes it positive."""
    numbers = table.select_dtypes("number")
    return {name: own[own > 0].min() * (own.min() == 0) for name, own in numbers.items() if own.min() >= 0}


def _on_logs(table):
    return table.assign(**{name: np.log(table[name] + shift) for name, shift in _shifts(table).items()})


def _off_logs(filled, given):
    return filled.assign(**{name: np.exp(filled[name]) - shift for name, shift in _shifts(given).items()})
