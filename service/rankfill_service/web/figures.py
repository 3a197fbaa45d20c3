"""The report's plots, each as an SVG image in a data URI."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rankfill.kernels.arrays import Floats

# Labels are the caller's: they stay text, and are never read as formulas.
matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "font.size": 10,
    }
)

_MOST_POINTS, _MOST_LABELS = 500, 14


def heat_map(values: Floats, like: Floats, is_image: bool) -> str:
    """On the colour scale of `like`. Gaps are left blank."""
    axes, (low, high) = _axes(), np.quantile(like, [0.01, 0.99])
    colors = matplotlib.colormaps["gray" if is_image else "viridis"].with_extremes(
        bad="#f3c9d8" if is_image else "white"
    )
    image = axes.imshow(
        values, cmap=colors, vmin=low, vmax=high, aspect="equal" if is_image else "auto", interpolation="none"
    )
    axes.figure.colorbar(image)
    axes.set(xticks=[], yticks=[], frame_on=False)
    return _uri(axes)


def convergence(histories: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    axes = _axes(xlabel="iteration", ylabel="relative residual", yscale="log")
    axes.yaxis.set_major_formatter("{x:.2g}")
    axes.yaxis.set_minor_formatter("")
    residuals = []
    for name, history in histories.items():
        shown = [*history[:: len(history) // _MOST_POINTS + 1], history[-1]]
        residuals += (own := [max(record["residual"], 1e-16) for record in shown])
        axes.plot([record["iteration"] for record in shown], own, marker="." if len(shown) < 30 else "", label=name)
    if max(residuals) < 10 * min(residuals):
        axes.set_yscale("linear")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(histories) > 1:
        axes.legend(frameon=False)
    return _uri(axes)


def descent(history: Sequence[Mapping[str, Any]]) -> str:
    """For a fit whose residual may rise as it learns the noise, while its objective falls."""
    axes = _axes(xlabel="iteration", ylabel="objective")
    shown = history[:: len(history) // _MOST_POINTS + 1]
    axes.plot([record["iteration"] for record in shown], [record["objective"] for record in shown])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _uri(axes)


def spectrum(values: Sequence[float], explained: Sequence[float]) -> str:
    axes = _axes(xlabel="component", ylabel="singular value")
    count = min(len(values), 100)
    axes.bar(range(1, count + 1), values[:count])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    shares = axes.twinx()
    shares.plot(range(1, count + 1), 100 * np.array(explained[:count]), color="C1", marker="." if count < 30 else "")
    shares.set_ylabel("explained, %", color="C1")
    shares.set_ylim(0, 102)
    return _uri(axes)


def against_truth(truth: Floats, predictions: Floats) -> str:
    axes = _axes(xlabel="held-out value", ylabel="prediction")
    axes.scatter(truth, predictions, s=7, alpha=0.4, linewidths=0, rasterized=True)
    axes.axline((float(truth[0]), float(truth[0])), slope=1, color="gray", linewidth=1)
    return _uri(axes)


def components(points: Floats, labels: Sequence[str]) -> str:
    """The points farthest out carry their labels, as far as those do not collide."""
    axes = _axes(xlabel="first component", ylabel="second component")
    axes.scatter(points[:, 0], points[:, 1], s=12, alpha=0.6, linewidths=0, rasterized=True)
    scaled = (points - points.mean(axis=0)) / (np.ptp(points, axis=0) + 1e-300)
    placed = [np.full(2, np.inf)]
    for index in np.argsort(-np.hypot(*scaled.T)):
        if len(placed) <= _MOST_LABELS and (np.abs(scaled[index] - placed) > [0.25, 0.08]).any(axis=1).all():
            text = "".join(filter(str.isprintable, labels[index]))[:20]
            axes.annotate(text, points[index], (0, 3), textcoords="offset points", ha="center", fontsize=8)
            placed.append(scaled[index])
    return _uri(axes)


def _axes(**settings: Any) -> Axes:
    return Figure(figsize=(4.4, 3.1), layout="constrained").add_subplot(**settings)


def _uri(axes: Axes) -> str:
    file, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure
    with warnings.catch_warnings(action="ignore"):  # Missing glyphs are the browser's to draw.
        figure.savefig(file, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
