"""A result as one HTML file that needs nothing else. Its size does not grow with the matrix."""

import base64
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rankfill.data.labels import Labels, Names
from rankfill.kernels.arrays import Indices
from rankfill.model.model import Model
from rankfill.pipelines.decomposition import Decomposition
from rankfill_service.web import figures

STYLE = Path(__file__).with_name("static").joinpath("style.css").read_text()
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'"

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True, undefined=StrictUndefined
)
_HEAT_MAP_SIDE, _FIRST_ROWS, _FIRST_COLUMNS, _MOST_POINTS = 256, 12, 20, 2000

Result = dict[str, Any]
"""As the API gives it."""


@dataclass
class Page:
    title: str
    command: str
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    table_title: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[tuple[str, list[tuple[str, bool]]]] = field(default_factory=list)
    """Each with its label, and its cells as text and whether to mark them."""
    format: str = "csv"

    def html(self) -> str:
        return _TEMPLATES.get_template("report.html").render(page=self, style=STYLE, policy=POLICY)


def completion_page(result: Result, model: Model, command: str) -> Page:
    page = solver_page("Completion", result, command)
    labels = model.dataset.labels
    validation, (m, n) = result["validation"], model.shape
    page.facts = {"Matrix": f"{m:,} x {n:,}, {len(model.observed) / (m * n):.1%} known", **page.facts}
    if validation:
        unit = "" if validation["unit"] == "data" else " standard deviations"
        page.facts["Held-out error"] = (
            f"{validation['rmse']:.3g}{unit}, against {validation['baseline_rmse']:.3g} for column means"
        )
    if result["corrections"]:
        page.facts["Corrected by"] = ", ".join(result["corrections"])
    page.facts |= {f"Not corrected by {kind}": why for kind, why in result.get("left_out", {}).items()}
    structure = result.get("structure") or {}
    found = {
        "Structure": ["symmetric"] * bool(model.symmetry),
        "Time": [structure["time"]] if structure.get("time") else [],
        "Entities": structure.get("group"),
        "Cycles, in steps": [f"{period:g}" for period in structure.get("periods", ())],
        "Words right": [f"{own['name']} {own['accuracy']:.0%}" for own in (validation or {}).get("categories", ())],
        "Hard to predict": (validation or {}).get("hard_to_predict", [])[:_FIRST_COLUMNS],
    }
    page.facts |= {title: ", ".join(own) for title, own in found.items() if own}
    page.figures = _heat_maps(model, is_image=result["solver"].get("order") == "both") | page.figures
    if model.diagnostics.held_out is not None:
        page.figures["Held-out predictions"] = figures.against_truth(*model.diagnostics.held_out)
    rows = np.arange(min(m, _FIRST_ROWS))
    cols = np.arange(min(n, _FIRST_COLUMNS))
    values, is_gap = _sampled(model, rows, cols)
    page.table_title = "The first rows, with filled cells marked"
    page.header = _named(labels.cols, cols)
    cells = (
        [(f"{value:.6g}", gap) for value, gap in zip(*row, strict=True)]
        for row in zip(values, is_gap.tolist(), strict=True)
    )
    page.rows = list(zip(_named(labels.rows, rows), cells, strict=True))
    if source := model.dataset.source:
        page.format = "top" if source.reading.blank_values == 0 else source.options.format
    return page


def solver_page(title: str, result: Result, command: str) -> Page:
    s = np.array(result["singular_values"])
    ending = "converged" if result["converged"] else "did not converge"
    facts = {
        "Solver": f"{result['solver']['name']}: {ending} in {result['iterations']:,} iterations",
        "Rank": str(result["rank"]),
    }
    history = result["history"]
    learns_noise = result["solver"].get("model") == "bayesian"
    plots = {"Convergence": figures.descent(history) if learns_noise else figures.convergence({"": history})}
    if len(s):
        plots["Singular values"] = figures.spectrum(
            s.tolist(), (np.cumsum((s / s[0]) ** 2) / np.sum((s / s[0]) ** 2)).tolist()
        )
    notes = [warning["message"] for warning in result["warnings"]]
    return Page(title, command, facts | {"Time": f"{result['solve_seconds']:.2f} s"}, notes, plots)


def decomposition_page(result: Result, decomposition: Decomposition, labels: Labels, command: str) -> Page:
    facts = {
        "Matrix": f"{result['n_rows']:,} x {result['n_cols']:,}",
        "Rank": str(result["rank"] if result["rank"] is not None else "unknown"),
    }
    if result["condition_number"]:
        facts["Condition number"] = f"{result['condition_number']:.4g}"
    plots = {"Singular values": figures.spectrum(result["singular_values"], result["explained"])}
    x = decomposition.svd.leading(2)
    for title, points, names in ("Rows", x.u * x.s, labels.rows), ("Columns", x.v, labels.cols):
        shown = _evenly(len(points), _MOST_POINTS)
        plots[f"{title} by component"] = figures.components(
            np.pad(points[shown], [(0, 0), (0, 2 - x.rank)]), _named(names, shown)
        )
    notes = ["Only the leading singular values were computed."] * result["truncated"]
    return Page("Decomposition", command, facts | {"Time": f"{result['solve_seconds']:.2f} s"}, notes, plots)


def comparison_page(results: dict[str, Result], same_matrix: bool, command: str) -> Page:
    named = {f"{result['solver']['name']} ({job_id[-6:]})": result for job_id, result in results.items()}
    page = Page(
        "Comparison",
        command,
        table_title="The runs",
        header=["Held-out error", "Column means", "Rank", "Iterations", "Seconds"],
    )
    page.figures["Convergence"] = figures.convergence({name: result["history"] for name, result in named.items()})
    page.notes = [] if same_matrix else ["These jobs ran on different matrices, so their errors cannot be compared."]
    for name, result in named.items():
        errors = [
            f"{result['validation'][key]:.4g}" if result["validation"] else "none" for key in ("rmse", "baseline_rmse")
        ]
        texts = *errors, str(result["rank"]), str(result["iterations"]), f"{result['solve_seconds']:.2f}"
        page.rows.append((name, [(text, False) for text in texts]))
        page.notes += [f"{name}: {warning['message']}" for warning in result["warnings"]]
    return page


def _heat_maps(model: Model, is_image: bool) -> dict[str, str]:
    rows, cols = (_evenly(size, _HEAT_MAP_SIDE) for size in model.shape)
    after, is_gap = _sampled(model, rows, cols)
    remarks = ["sampled"] * (max(model.shape) > _HEAT_MAP_SIDE)
    for axis, noun, scales in (0, "columns", model.factors.col_scales), (1, "rows", model.factors.row_scales):
        if np.ptp(scales) > 0:
            after = (after - after.mean(axis, keepdims=True)) / (after.std(axis, keepdims=True) + 1e-300)
            remarks.append(f"{noun} scaled")
    remark = f" ({', '.join(remarks)})" if remarks else ""
    views = {f"Before{remark}": np.where(is_gap, np.nan, after), f"After{remark}": after}
    return {title: figures.heat_map(values, after, is_image) for title, values in views.items()}


def _sampled(model: Model, rows: Indices, cols: Indices) -> tuple[np.ndarray, np.ndarray]:
    cells = (rows.repeat(len(cols)), np.tile(cols, len(rows)))
    shape = (len(rows), len(cols))
    return model.cells(*cells, "matrix").reshape(shape), (model.observed.positions(*cells) < 0).reshape(shape)


def _evenly(size: int, most: int) -> Indices:
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)


def _named(names: Names | None, indices: Indices) -> list[str]:
    return [name[:80] for name in names.at(indices)] if names else list(map(str, indices))
