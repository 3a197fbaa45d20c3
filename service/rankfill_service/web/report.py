"""A result as one HTML file that needs nothing else. Its size does not grow with the matrix."""

import base64
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rankfill.data.labels import Labels
from rankfill.pipelines.decomposition import Decomposition
from rankfill_service.web import figures
from rankfill_service.web.columns import WINDOW, Columns
from rankfill_service.web.sheet import PAGE_COLUMNS, PAGE_ROWS, Sheet, evenly, shown
from rankfill_service.web.verdict import verdict

STYLE = Path(__file__).with_name("static").joinpath("style.css").read_text()
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'"

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.globals.update(page_rows=PAGE_ROWS, page_columns=PAGE_COLUMNS, window=WINDOW)
_HEAT_MAP_SIDE, _MOST_POINTS, _MOST_LOADINGS = 256, 2000, 30

Result = dict[str, Any]
"""As the API gives it."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    """Each starts with its label."""


@dataclass
class Page:
    title: str
    command: str
    verdict: str = ""
    notes: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    sheet: Sheet | None = None
    columns: Columns | None = None
    table: Table | None = None
    details: dict[str, str] = field(default_factory=dict)
    """Facts about the solver."""
    figures: dict[str, str] = field(default_factory=dict)
    options: str = "{}"
    """The job's, as JSON."""

    def html(self) -> str:
        return rendered("report", page=self, style=STYLE, policy=POLICY)


def rendered(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(**values)


def completion_page(title: str, result: Result, sheet: Sheet, command: str) -> Page:
    page, model, validation = solver_page(title, result, command), sheet.model, result["validation"]
    page.verdict, page.sheet = verdict(result), sheet
    page.columns = None if sheet.is_long and not model.dataset.timeline else Columns(sheet, validation)
    structure = result.get("structure") or {}
    found = {
        "Table": [f"{model.shape[0]:,} x {sheet.n_columns:,}"],
        "Filled": [f"{sheet.outputs.count_filled():,} cells"],
        "Left as it was": list(sheet.outputs.left_open()),
        "Structure": ["symmetric"] * bool(model.symmetry),
        "Time": [structure["time"]] if structure.get("time") else [],
        "Entities": structure.get("group"),
        "Cycles, in steps": [f"{period:g}" for period in structure.get("periods", ())],
    }
    page.facts = {name: "; ".join(own) for name, own in found.items() if own}
    if validation:
        unit = "" if validation["unit"] == "data" else " standard deviations"
        page.details["Held-out error"] = (
            f"{validation['rmse']:.3g}{unit}, against {validation['baseline_rmse']:.3g} for column means"
        )
    if result["corrections"]:
        page.details["Corrected by"] = ", ".join(result["corrections"])
    page.details |= {f"Not corrected by {kind}": why for kind, why in result.get("left_out", {}).items()}
    if not sheet.is_long:
        page.figures = _heat_maps(sheet, is_image=result["solver"].get("order") == "both") | page.figures
    if model.diagnostics.held_out is not None:
        page.figures["Held-out predictions"] = figures.against_truth(*model.diagnostics.held_out)
    return page


def solver_page(title: str, result: Result, command: str) -> Page:
    s, history = np.array(result["singular_values"]), result["history"]
    ending = "converged" if result["converged"] else "did not converge"
    details = {
        "Solver": f"{result['solver']['name']}: {ending} in {result['iterations']:,} iterations",
        "Rank": str(result["rank"]),
        "Seconds": f"{result['solve_seconds']:.2f}",
    }
    learns_noise = result["solver"].get("model") == "bayesian"
    plots = {"Convergence": figures.descent(history) if learns_noise else figures.convergence({"": history})}
    if len(s):
        shares = np.cumsum((s / s[0]) ** 2) / np.sum((s / s[0]) ** 2)
        plots["Singular values"] = figures.spectrum(s.tolist(), shares.tolist())
    notes = [warning["message"] for warning in result["warnings"]]
    return Page(title, command, notes=notes, details=details, figures=plots)


def decomposition_page(title: str, result: Result, decomposition: Decomposition, labels: Labels, command: str) -> Page:
    x = decomposition.svd.leading(2)
    shares = [f"{shown(100 * share)}%" for share in [*np.diff([0, *result["explained"][:2]]), 0, 0][:2]]
    scores, loadings = (np.pad(own, [(0, 0), (0, 2 - x.rank)]) for own in (x.u * x.s, x.v))
    scaling = "in their own units" if decomposition.scales is None else "each scaled by its standard deviation"
    page = Page(
        title,
        command,
        f"The first component explains {shares[0]} and the second {shares[1]}, with the columns {scaling}.",
    )
    page.notes = ["Only the leading singular values were computed."] * result["truncated"]
    page.details = {
        "Matrix": f"{result['n_rows']:,} x {result['n_cols']:,}",
        "Rank": str(result["rank"] if result["rank"] is not None else "unknown"),
        "Seconds": f"{result['solve_seconds']:.2f}",
    } | ({"Condition number": f"{result['condition_number']:.4g}"} if result["condition_number"] else {})
    page.figures = {"Singular values": figures.spectrum(result["singular_values"], result["explained"])}
    for noun, points in ("Rows", scores), ("Columns", loadings):
        some = evenly(len(points), _MOST_POINTS)
        page.figures[f"{noun} by component"] = figures.components(
            points[some], labels.spoken(noun == "Rows", some), shares
        )
    heaviest = np.argsort(-np.hypot(*loadings.T))[:_MOST_LOADINGS]
    rows = [
        [name, *map(shown, own)] for name, own in zip(labels.spoken(False, heaviest), loadings[heaviest], strict=True)
    ]
    page.table = Table("The columns that weigh most", ["First component", "Second component"], rows)
    return page


def _heat_maps(sheet: Sheet, is_image: bool) -> dict[str, str]:
    rows, factors = evenly(sheet.model.shape[0], _HEAT_MAP_SIDE), sheet.model.factors
    columns = sheet.columns(evenly(sheet.n_columns, _HEAT_MAP_SIDE))
    values, is_filled = sheet.grid(rows, columns)
    after, remarks = np.ma.masked_invalid(values), ["sampled"] * (max(sheet.model.shape) > _HEAT_MAP_SIDE)
    by_column = np.ptp(factors.col_scales) > 0 or any(column.is_words for column in columns)
    for axis, noun, is_scaled in (0, "columns", by_column), (1, "rows", np.ptp(factors.row_scales) > 0):
        if is_scaled:
            after = (after - after.mean(axis, keepdims=True)) / (after.std(axis, keepdims=True) + 1e-100)
            remarks.append(f"{noun} scaled")
    remark, values = f" ({', '.join(remarks)})" if remarks else "", after.filled(np.nan)
    views = {f"Before{remark}": np.where(is_filled, np.nan, values), f"After{remark}": values}
    return {title: figures.heat_map(own, after.compressed(), is_image) for title, own in views.items()}
