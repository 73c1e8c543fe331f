"""The report's charts, each as an SVG picture."""

import io
from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation import metrics
from facelatch_tools.evaluation.rates import Rates
from facelatch_tools.evaluation.tally import Tally

_GENUINE, _IMPOSTOR = "#0072b2", "#d55e00"
# A colour for each family, safe for the colour-blind, and a dash for each of its members.
_LINES = {
    "gc": ("#009e73", ":"),
    "lec": ("#009e73", "--"),
    "hec": ("#009e73", "-"),
    "lgbp": ("#cc79a7", "-"),
    "sift_local": ("#e69f00", "--"),
    "sift_global": ("#e69f00", ":"),
    "sift_ds": ("#e69f00", "-"),
    "classic": ("#0072b2", "-"),
    "embedding": ("#777777", "--"),
    "door": ("#000000", "-"),
}
_TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5])


def roc(tally: Tally, rates: Mapping[str, Rates]) -> bytes:
    figure, axes = _chart("False accepts, %", "Genuine trials accepted, %")
    fars = _supported_fars(tally, 1)
    for name, own in rates.items():
        _line(axes, name, 100 * fars, 100 * (1 - _frr_at(own, fars)))
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right", ncols=2, fontsize="small")
    return _svg(figure)


def det(tally: Tally, rates: Mapping[str, Rates]) -> bytes:
    figure, axes = _chart("False accepts, %", "False rejections, %")
    fars = _supported_fars(tally, 0.6)
    # No rejections at all lies at infinity on this scale, so it is drawn as half of one.
    least = min(0.5 / len(tally.genuine().scores), 0.05)
    for name, own in rates.items():
        _line(axes, name, ndtri(fars), ndtri(_frr_at(own, fars).clip(least, 0.99)))
    axes.axline((0, 0), slope=1, color="#bbbbbb", linewidth=0.8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(_TICKS), [f"{100 * tick:g}" for tick in _TICKS])
    most = np.clip(1.5 * max(_frr_at(own, fars)[0] for own in rates.values()), 0.2, 0.995)
    axes.set(xlim=ndtri([fars[0], 0.6]), ylim=ndtri([0.8 * least, most]))
    axes.legend(loc="upper right", ncols=2, fontsize="small")
    return _svg(figure)


def histograms(tally: Tally, matchers: Sequence[str]) -> bytes:
    rows = -(-len(matchers) // 4)
    figure = Figure((12, 2.2 * rows), layout="constrained")
    sides = tally.genuine().scores, tally.sampled_impostors().scores
    for column, name in enumerate(matchers):
        axes = figure.add_subplot(rows, 4, column + 1, title=name, yticks=[])
        axes.spines[["left", "top", "right"]].set_visible(False)
        scores = [side[np.isfinite(side[:, column]), column].astype(float) for side in sides]
        edges = np.histogram_bin_edges(np.concatenate(scores), 50)
        for side, label, colour in zip(
            scores, ("genuine", "impostor"), (_GENUINE, _IMPOSTOR), strict=True
        ):
            counts = np.histogram(side, edges)[0]
            heights = np.sqrt(counts / max(counts.max(), 1))
            axes.stairs(heights, edges, fill=True, alpha=0.6, color=colour, label=label)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return _svg(figure)


def sweep(weights: Sequence[float], errors: Sequence[float], used: float) -> bytes:
    figure, axes = _chart("Global weight $w_G$: 0 is LEC alone, 1 is GC alone", "EER, %", 3.2)
    axes.plot(weights, 100 * np.array(errors), "o-", color=_LINES["hec"][0], markersize=4)
    axes.axvline(used, color="#777777", linestyle="--", label=f"this bundle: {used:g}")
    axes.set_ylim(bottom=0)
    axes.legend()
    return _svg(figure)


def _supported_fars(tally: Tally, most: float) -> Array:
    least = min(metrics.MIN_EXPECTED_ERRORS / tally.impostor_trials, most / 2)
    return np.geomspace(least, most, 160)


def _frr_at(rates: Rates, fars: Array) -> Array:
    return np.asarray(rates.curve.frr[[rates.curve.corner_at(far) for far in fars]])


def _line(axes: Axes, name: str, x: Array, y: Array) -> None:
    colour, dash = _LINES[name]
    width = 2.2 if name in ("classic", "door") else 1.3
    axes.plot(x, y, color=colour, linestyle=dash, linewidth=width, label=name)


def _chart(across: str, up: str, height: float = 4.6) -> tuple[Figure, Axes]:
    figure = Figure((6, height), layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "facelatch"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
