"""The rows of the benchmark, read from rows.toml."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scores import Scores


@dataclass(frozen=True)
class Task:
    """A kind of result, and the standard that its scores are held to."""

    name: str
    arguments: list[str]  # planiform's subcommand, then its options
    suffix: str  # .npy for a map, .npz for a graph
    slack: Scores = field(default_factory=dict)  # how far a score may fall behind the best peer's
    relative_slack: Scores = field(default_factory=dict)  # the same, as a share of that score
    codebook: bool = False  # whether a SOM's codebook is scored in place of the map
    new_rows: str | None = None  # an input whose placing on the finished map is timed in place of the fit
    floor: Scores = field(default_factory=dict)  # limits that depend on no peer
    recorded: dict[str, Scores] = field(default_factory=dict)  # by input


@dataclass(frozen=True)
class Target:
    """How many times faster than the fastest peer planiform should be, and in how much memory."""

    least: float | None = None
    aim: float | None = None
    peak_mb: float | None = None


@dataclass(frozen=True)
class SpeedUp:
    """A second timing, with these options in place of the row's, which should be `least` times faster."""

    options: list[str]
    least: float


@dataclass(frozen=True)
class Growth:
    """A second timing, on this smaller input, of which the row's should be at most `most` times."""

    input: str
    most: float


@dataclass(frozen=True)
class Row:
    name: str
    task: Task
    input: str
    peers: list[str]  # the fastest first
    slower_peers: list[str] = field(default_factory=list)
    quick: bool = False
    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    target: Target | None = None
    speed_up: SpeedUp | None = None
    growth: Growth | None = None

    def inputs(self) -> list[str]:
        return [name for name in (self.input, self.task.new_rows, self.growth and self.growth.input) if name]


def load_rows() -> dict[str, Row]:
    declared = tomllib.loads(Path(__file__).with_name("rows.toml").read_text())
    tasks = {name: Task(name, **fields) for name, fields in declared["tasks"].items()}
    rows: dict[str, Row] = {}
    for name, fields in declared["rows"].items():
        rows[name] = _build_row({**fields, "name": name}, tasks, rows)
    return rows


def _build_row(fields: dict[str, Any], tasks: dict[str, Task], earlier: dict[str, Row]) -> Row:
    if "target" in fields:
        fields["target"] = Target(**fields["target"])
    if "speed_up" in fields:
        fields["speed_up"] = SpeedUp(**fields["speed_up"])
    if "growth" in fields:
        fields["growth"] = Growth(**fields["growth"])
    if original := fields.pop("variant_of", None):
        # A variant shares an earlier row's task, input and peers, but not its target.
        return replace(earlier[original], **{"quick": False, "target": None, **fields})
    return Row(**{**fields, "task": tasks[fields["task"]]})
