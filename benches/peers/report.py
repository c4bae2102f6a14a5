"""Turns measurements into verdicts, Markdown lines and JSON records."""

from dataclasses import asdict, dataclass, field
from typing import Any

from plan import Row
from scores import LOWER_IS_BETTER, Scores

SCORE_COLUMNS = ("recall10", "triplet", "label10", "kl", "recall", "quantisation", "topographic")
COLUMNS = ("row", "program", "seconds", "ratio", "target", "peak MB", *SCORE_COLUMNS, "no worse")


@dataclass(frozen=True)
class Run:
    program: str
    seconds: float
    peak_mb: float
    scores: Scores
    all_seconds: list[float]


@dataclass
class Outcome:
    row: Row
    planiform: Run | None = None
    peers: list[Run] = field(default_factory=list)
    peer_scores: list[Scores] = field(default_factory=list)  # of every peer run so far on this task and input
    speed_up: float | None = None
    growth: float | None = None
    errors: list[str] = field(default_factory=list)

    def ratio(self) -> float | None:
        if self.planiform is None or not self.peers:
            return None
        return min(peer.seconds for peer in self.peers) / self.planiform.seconds

    def score_limits(self) -> Scores:
        """The worst value of each score that still counts as no worse."""
        task = self.row.task
        rivals = [task.recorded.get(self.row.input, {}), *self.peer_scores]
        limits = dict(task.floor)
        for name in task.slack | task.relative_slack:
            if values := [scores[name] for scores in rivals if name in scores]:
                best = min(values) if name in LOWER_IS_BETTER else max(values)
                slack = task.slack.get(name, 0) + best * task.relative_slack.get(name, 0)
                limits[name] = best + slack if name in LOWER_IS_BETTER else best - slack
        return limits

    def shortfalls(self) -> list[str]:
        """A phrase for each of planiform's scores that is beyond its limit."""
        scores = self.planiform.scores if self.planiform else {}
        phrases = []
        for name, limit in self.score_limits().items():
            if name not in scores:
                phrases.append(f"{name} missing")
                continue
            # Rounded, so that a score exactly at its limit passes.
            excess = round(scores[name] - limit, 9)
            if excess > 0 if name in LOWER_IS_BETTER else excess < 0:
                phrases.append(f"{name} {scores[name]:.4f} {'>' if excess > 0 else '<'} {limit:.4f}")
        return phrases


def header() -> list[str]:
    return [_line({name: name for name in COLUMNS}), "|" + "---|" * len(COLUMNS)]


def table_lines(outcome: Outcome) -> list[str]:
    """planiform's line, then one for each peer."""
    row, run = outcome.row, outcome.planiform
    if run is None:
        return [_line({"row": row.name, "program": "planiform", "seconds": "FAILED"})]

    cells = _run_cells(run) | {"row": row.name, "target": _target_cell(outcome)}
    if (ratio := outcome.ratio()) is not None:
        cells["ratio"] = f"{ratio:.1f}x"
    if row.target and row.target.peak_mb:
        cells["peak MB"] += f" (limit {row.target.peak_mb:,.0f}: {_verdict(run.peak_mb <= row.target.peak_mb)})"
    if outcome.score_limits():
        shortfalls = outcome.shortfalls()
        cells["no worse"] = "NO: " + ", ".join(shortfalls) if shortfalls else "yes"
    return [_line(cells), *(_line(_run_cells(peer)) for peer in outcome.peers)]


def record(outcome: Outcome) -> dict[str, Any]:
    row = outcome.row
    return {
        "row": row.name,
        "input": row.input,
        "arguments": row.task.arguments + row.options,
        "environment": row.environment,
        "planiform": asdict(outcome.planiform) if outcome.planiform else None,
        "peers": [asdict(peer) for peer in outcome.peers],
        "ratio": outcome.ratio(),
        "target": asdict(row.target) if row.target else None,
        "speed_up": outcome.speed_up,
        "growth": outcome.growth,
        "score_limits": outcome.score_limits(),
        "shortfalls": outcome.shortfalls(),
        "errors": outcome.errors,
    }


def _target_cell(outcome: Outcome) -> str:
    target, speed_up, ratio = outcome.row.target, outcome.row.speed_up, outcome.ratio()
    parts = []
    if target and target.least and target.aim:
        text = f"{target.least:g}x, aim {target.aim:g}x"
        if ratio is not None:
            text += ": " + ("aim met" if ratio >= target.aim else _verdict(ratio >= target.least))
        parts.append(text)
    if speed_up and outcome.speed_up is not None:
        measured = f"`{' '.join(speed_up.options)}` is {outcome.speed_up:.2f}x faster"
        parts.append(f"{measured}, at least {speed_up.least:g}x: {_verdict(outcome.speed_up >= speed_up.least)}")
    if (growth := outcome.row.growth) and outcome.growth is not None:
        measured = f"{outcome.growth:.1f}x the time of {growth.input}"
        parts.append(f"{measured}, at most {growth.most:g}x: {_verdict(outcome.growth <= growth.most)}")
    return "; ".join(parts)


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _run_cells(run: Run) -> dict[str, str]:
    decimals = 3 if run.seconds < 1 else 2 if run.seconds < 10 else 1
    cells = {"program": run.program, "seconds": f"{run.seconds:.{decimals}f}", "peak MB": f"{run.peak_mb:,.0f}"}
    return cells | {name: f"{value:.3f}" for name, value in run.scores.items()}


def _line(cells: dict[str, str]) -> str:
    return "| " + " | ".join(cells.get(name, "") for name in COLUMNS) + " |"
