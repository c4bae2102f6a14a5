"""Times each method and command through the crates, the command line and Python, on inputs that nothing was tuned to.

Run it through `cargo xtask bench --sweep`. The crates' and Python's times are those of a fit, and the command's is that
of its whole process. A ratio is the fastest peer's fit over Python's, or without that, the crates' or the
command's. A peer that is stopped early gives a bound. Each pair of scores is planiform's, then the peer's.
"""

import argparse
import atexit
import json
import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from fnmatch import fnmatch
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from bench import FOLDER
from machine import peer_environment
from scores import Scorer, Scores
from sweep_cases import Case, all_cases, command_line, peer_fits, python_fit
from sweep_inputs import load

INTERFACES = ("crate", "command", "python")
# A short run is repeated until this many seconds have passed, up to this many times.
ENOUGH_SECONDS, MOST_RUNS = 0.25, 9
WARM_UP_ROWS = 500
MOST_SCORED_ROWS = 30_000


def median_seconds(run: Callable[[], float]) -> float:
    times = [run()]
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_RUNS:
        times.append(run())
    return statistics.median(times)


def serve(pipe: Connection) -> None:
    """Fits what it is asked to, so that imports and compilation are paid once."""
    while True:
        try:
            case, program, path = pipe.recv()
        except EOFError:
            return
        fit, rows = python_fit(case) if program == "python" else peer_fits(case)[program], load(path)
        results: list[Any] = []

        def run(fit: Any = fit, rows: Any = rows, results: list[Any] = results) -> float:
            start = time.perf_counter()
            results[:] = [fit(rows)]
            return time.perf_counter() - start

        try:
            fit(rows[:WARM_UP_ROWS])
            pipe.send("started")
            seconds = median_seconds(run)
            pipe.send((seconds, np.asarray(results[0]) if is_scored(case) else None))
        except Exception as error:
            pipe.send(f"{type(error).__name__}: {error}")


class Fitter:
    """A process for Python's fits, which can be stopped in the middle of one."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        # No daemon, which could not start the processes that some peers work in.
        self.process = context.Process(target=serve, args=(far_end,))
        self.process.start()
        atexit.register(self.process.kill)
        far_end.close()

    def fit(self, case: Case, program: str, path: Path, limit: float | None) -> tuple[float, Any] | None:
        """The seconds and the result, or None once `limit` seconds have passed."""
        self.pipe.send((case, program, path))
        if (answer := self.pipe.recv()) == "started":
            if not self.pipe.poll(limit):
                self.process.kill()
                return None
            answer = self.pipe.recv()
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer[0], answer[1]


class Sweep:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.fitters = arguments, dict[str, Fitter]()

    def fit(self, case: Case, program: str, path: Path, limit: float | None = None) -> tuple[float, Any] | None:
        # Each library has a process of its own: their OpenMP runtimes do not mix.
        fitter = self.fitters.pop(program, None) or Fitter()
        outcome = fitter.fit(case, program, path, limit)
        if outcome:
            self.fitters[program] = fitter
        # Lets its idle threads stop spinning.
        time.sleep(0.1)
        return outcome

    def run(self, case: Case) -> dict[str, Any]:
        arguments, path = self.arguments, case.path
        output = FOLDER / "sweep" / f"result.{'npz' if case.method == 'knn' else 'npy'}"
        record: dict[str, Any] = {"case": case.name}
        command = command_line(case, arguments.binary, output)
        if "crate" in arguments.interfaces:
            size = {"som": case.grid_side}.get(case.method, case.dims)
            timed_fit = [arguments.binary.with_name("timed-fit"), case.method, path, case.metric, str(size)]
            record["crate"] = median_seconds(lambda: float(subprocess.check_output(timed_fit)))
        if "command" in arguments.interfaces:
            record["command"] = median_seconds(lambda: self.measure(command, output))
            record["scores"] = score(path, np.load(output)) if is_scored(case) else {}
        if "python" in arguments.interfaces and case.method != "mds" and (outcome := self.fit(case, "python", path)):
            record["python"] = outcome[0]
        own = next((record[name] for name in ("python", "crate", "command") if name in record), None)
        if own and not arguments.no_peers:
            record |= self.fastest_peer(case, path, max(arguments.patience * own, arguments.least_patience))
            if "peer" in record:
                record["ratio"] = record["peer_seconds"] / own
        return record

    def measure(self, command: list[Any], output: Path) -> float:
        output.unlink(missing_ok=True)
        return float(json.loads(subprocess.check_output([self.arguments.xtask, "measure", *command]))["seconds"])

    def fastest_peer(self, case: Case, path: Path, limit: float) -> dict[str, Any]:
        found: list[dict[str, Any]] = []
        for peer in peer_fits(case):
            try:
                outcome = self.fit(case, peer, path, limit)
            except (RuntimeError, EOFError) as error:
                print(f"{case.name}: {peer} failed: {error}")
                continue
            seconds, result = outcome or (limit, None)
            scores = score(path, result)
            found.append({"peer": peer, "peer_seconds": seconds, "stopped": not outcome, "peer_scores": scores})
        return min(found, key=lambda run: run["peer_seconds"], default={})


def is_scored(case: Case) -> bool:
    """Only maps of neighbours are, and only under the metric that the scorer knows."""
    is_known = case.metric == "euclidean" and case.kind != "sparse" and case.rows <= MOST_SCORED_ROWS
    return is_known and case.method in ("tsne", "pacmap", "localmap", "umap", "trimap")


def score(path: Path, layout: Any) -> Scores:
    if layout is None or not np.isfinite(layout).all():
        return {}
    return Scorer(path, cache=FOLDER / "neighbours").score_map(layout)


def line(record: dict[str, Any]) -> str:
    cells = [record["case"], *(f"{record[name]:.4f}" if name in record else "" for name in INTERFACES)]
    bound = "over " * record.get("stopped", False)
    is_rivalled = "ratio" in record
    cells += (
        [f"{record['peer']} {bound}{record['peer_seconds']:.4f}", f"{bound}{record['ratio']:.1f}x"]
        if is_rivalled
        else ["", ""]
    )
    for name in ("recall10", "triplet", "label10"):
        pair = (record.get(side, {}).get(name) for side in ("scores", "peer_scores"))
        cells.append(", ".join("-" if value is None else f"{value:.3f}" for value in pair).replace("-, -", ""))
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench --sweep", description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="such as 'tsne/*/3000'")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--no-peers", action="store_true", help="run planiform alone")
    parser.add_argument("--patience", type=float, default=10, help="stop a peer at this multiple of planiform's time")
    parser.add_argument("--least-patience", type=float, default=10, help="but not before this many seconds")
    parser.add_argument("--json", type=Path, default=FOLDER / "sweep.jsonl", help="a line is added for each case")
    parser.add_argument("--binary", type=Path, required=True, help="time this planiform instead of building one")
    parser.add_argument("--xtask", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--sweep", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    os.environ.update(peer_environment())
    columns = ["case", *INTERFACES, "fastest peer", "ratio", "recall10", "triplet", "label10"]
    print("| " + " | ".join(columns) + " |\n|" + "---|" * len(columns), flush=True)
    sweep = Sweep(arguments)
    for case in all_cases():
        if any(fnmatch(case.name, pattern) for pattern in arguments.only):
            record = sweep.run(case)
            print(line(record), flush=True)
            with arguments.json.open("a") as file:
                print(json.dumps(record), file=file)


if __name__ == "__main__":
    main()
