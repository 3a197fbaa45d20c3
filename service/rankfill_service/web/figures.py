"""The report's plots, each as an SVG image in a data URI."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rankfill.kernels.arrays import Flags, Floats, Indices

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

_MOST_POINTS, _MOST_LABELS, _MOST_CURVES, _MOST_BARS = 500, 14, 8, 8
_KNOWN, _FILLED = "#1f5fae", "#c76a00"


def heat_map(values: Floats, like: Floats, is_image: bool) -> str:
    """On the colour scale of `like`. Gaps are left blank."""
    axes, (low, high) = _axes(), np.quantile(like, [0.01, 0.99]) if len(like) else (0, 1)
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
        axes.plot(
            [record["iteration"] for record in shown], own, marker="." if len(shown) < 30 else "", label=_wrapped(name)
        )
    if max(residuals) < 10 * min(residuals):
        axes.set_yscale("linear")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if 1 < len(histories) <= _MOST_CURVES:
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


def components(points: Floats, labels: Sequence[str], shares: Sequence[str]) -> str:
    """The points farthest out carry their labels, as far as those do not collide."""
    axes = _axes(xlabel=f"first component, {shares[0]}", ylabel=f"second component, {shares[1]}")
    axes.scatter(points[:, 0], points[:, 1], s=12, alpha=0.6, linewidths=0, rasterized=True)
    scaled = (points - points.mean(axis=0)) / (np.ptp(points, axis=0) + 1e-300)
    placed = [np.full(2, np.inf)]
    for index in np.argsort(-np.hypot(*scaled.T)):
        if len(placed) <= _MOST_LABELS and (np.abs(scaled[index] - placed) > [0.45, 0.15]).any(axis=1).all():
            side = "right" if points[index, 0] > (points[:, 0].min() + points[:, 0].max()) / 2 else "left"
            axes.annotate(
                _wrapped(labels[index]), points[index], (0, 3), textcoords="offset points", ha=side, fontsize=8
            )
            placed.append(scaled[index])
    return _uri(axes)


def histograms(known: Floats, fills: Floats, name: str) -> str:
    axes, both = _axes(xlabel=_wrapped(name, 50), ylabel="share"), np.append(known, fills)
    if len(both):
        # Far values go into the end bins, so that a typing error does not squeeze the rest into one.
        low, high = np.quantile(both, [0.005, 0.995], method="nearest")
        room = 0 if high - low > 1e-9 * abs(high) else max(abs(high) / 10, 0.5)
        edges = np.linspace(low - room, high + room, 25)
        for label, own, color in ("known", known, _KNOWN), ("filled", fills, _FILLED):
            heights = np.histogram(np.clip(own, low, high), edges)[0] / max(len(own), 1)
            axes.stairs(heights, edges, fill=True, alpha=0.5, color=color, label=label)
        axes.legend(frameon=False)
    return _uri(axes)


def shares(known: Floats, fills: Floats, words_at: Callable[[Indices], list[str]]) -> str:
    """Of the commonest words, from their codes."""
    axes, size = _axes(xlabel="share"), int(np.append(known, fills).max(initial=0)) + 1
    own, filled = (np.bincount(codes.astype(int), minlength=size) / max(len(codes), 1) for codes in (known, fills))
    commonest = np.argsort(-own - filled, kind="stable")[: min(np.count_nonzero(own + filled), _MOST_BARS)]
    places = -np.arange(len(commonest))
    axes.barh(places + 0.2, own[commonest], 0.4, color=_KNOWN, label="known")
    axes.barh(places - 0.2, filled[commonest], 0.4, color=_FILLED, label="filled")
    axes.set_yticks(places, map(_wrapped, words_at(commonest)))
    axes.legend(frameon=False)
    return _uri(axes)


def series(times: np.ndarray, values: Floats, is_filled: Flags, ends: list[Floats], name: str) -> str:
    """The known values as a line, and the fills as points within their band."""
    axes = _axes(8.8, ylabel=_wrapped(name))
    if ends:
        axes.fill_between(times, ends[0], ends[1], color=_FILLED, alpha=0.25, linewidth=0, label="interval")
    axes.plot(times, np.where(is_filled, np.nan, values), ".-", color=_KNOWN, linewidth=1, markersize=2, label="known")
    axes.plot(times[is_filled], values[is_filled], ".", color=_FILLED, markersize=4, label="filled")
    if times.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))
    return _uri(axes)


def _wrapped(label: str, width: int = 28) -> str:
    return textwrap.fill("".join(filter(str.isprintable, label)), width, max_lines=4, placeholder="\u2026")


def _axes(width: float = 4.4, **settings: Any) -> Axes:
    return Figure(figsize=(width, 3.1), layout="constrained").add_subplot(**settings)


def _uri(axes: Axes) -> str:
    file, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure
    with warnings.catch_warnings(action="ignore"):  # Missing glyphs are the browser's to draw.
        figure.savefig(file, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
