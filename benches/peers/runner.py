"""Runs planiform and the peers, one process at a time, and scores what they write."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from machine import peer_environment
from placing_scores import PlacingScorer
from plan import Row
from report import Outcome, Run
from scores import Scorer, Scores
from som_scores import CodebookScorer

Judge = Scorer | CodebookScorer | PlacingScorer

# How often a run is made, if the first takes less than so many seconds.
RUNS = ((5, 5), (3, 60), (1, math.inf))
# Long enough for the scorer's BLAS threads to stop spinning.
SETTLING_SECONDS = 0.3
# Maps are kept to be looked at; a large graph would only fill the disk.
LARGEST_KEPT_BYTES = 100_000_000


class RunError(Exception):
    """A program failed, or wrote something that cannot be scored."""


class Runner:
    """Each peer is run once on an input, however many rows it serves."""

    def __init__(self, xtask: Path, binary: Path, folder: Path) -> None:
        self.xtask = xtask
        self.binary = binary
        self.folder = folder
        self.inputs: dict[str, Path] = {}
        self.peer_runs: dict[tuple[str, str], dict[str, Run]] = {}
        (folder / "outputs").mkdir(parents=True, exist_ok=True)

    def provide_input(self, name: str) -> None:
        done = subprocess.run([self.xtask, "datasets", name], stdout=subprocess.PIPE, text=True)
        if done.returncode != 0:
            raise RunError(f"the input {name} is not available")
        self.inputs[name] = Path(done.stdout.splitlines()[-1])

    def run_row(self, row: Row, peers: list[str]) -> Outcome:
        scorer, outcome = self._judge(row), Outcome(row)
        try:
            outcome.planiform = self._run_planiform(row, scorer)
            if row.speed_up:
                faster = self._run_planiform(replace(row, options=row.speed_up.options), None)
                outcome.speed_up = outcome.planiform.seconds / faster.seconds
            if row.growth:
                smaller = self._run_planiform(replace(row, name=f"{row.name}-smaller", input=row.growth.input), None)
                outcome.growth = outcome.planiform.seconds / smaller.seconds
        except RunError as error:
            outcome.errors.append(f"planiform: {error}")
            return outcome

        finished = self.peer_runs.setdefault((row.task.name, row.input), {})
        for peer in peers:
            try:
                if peer not in finished:
                    finished[peer] = self._run_peer(row, peer, scorer)
                outcome.peers.append(finished[peer])
            except RunError as error:
                outcome.errors.append(f"{peer}: {error}")
        outcome.peer_scores = [run.scores for run in finished.values()]
        return outcome

    def _judge(self, row: Row) -> Judge:
        """Loading the input here also puts it in the page cache."""
        path = self.inputs[row.input]
        if row.task.new_rows:
            return PlacingScorer(path, self.inputs[row.task.new_rows])
        return CodebookScorer(path) if row.task.codebook else Scorer(path, cache=self.folder / "neighbours")

    def _run_planiform(self, row: Row, scorer: Judge | None) -> Run:
        output = self.folder / "outputs" / f"{row.name}.planiform{row.task.suffix}"
        subcommand, *options = row.task.arguments
        command = [str(self.binary), subcommand, str(self.inputs[row.input]), "-o", str(output), "--quiet"]
        command += options + row.options
        outputs = [output, output.with_suffix(".codebook.npy")] if row.task.codebook else [output]
        if row.task.codebook:
            command += ["--codebook", str(outputs[-1])]
        environment = {**os.environ, **row.environment}
        if row.task.new_rows:
            model = output.with_suffix(".model")
            self._measure([*command, "--save-model", str(model)], environment, output, model)
            output.replace(output.with_suffix(".fitted.npy"))
            new_rows = self.inputs[row.task.new_rows]
            command = [str(self.binary), "transform", str(model), str(new_rows), "-o", str(output), "--quiet"]

        time.sleep(SETTLING_SECONDS)
        samples = [self._measure(command, environment, *outputs)]
        runs = next(runs for runs, seconds in RUNS if samples[0][0] < seconds)
        samples += [self._measure(command, environment, *outputs) for _ in range(runs - 1)]
        times, peaks = zip(*samples, strict=True)
        scores = score(scorer, outputs[-1]) if scorer else {}
        return Run("planiform", statistics.median(times), max(peaks), scores, list(times))

    def _run_peer(self, row: Row, peer: str, scorer: Judge) -> Run:
        output = self.folder / "outputs" / f"{row.input}.{row.task.name}.{peer}.npy"
        script = Path(__file__).with_name("peers.py")
        command = [sys.executable, str(script), row.task.name, peer, str(self.inputs[row.input]), str(output)]
        if row.task.new_rows:
            command += ["--new-rows", str(self.inputs[row.task.new_rows])]
        _, peak_mb = self._measure(command, peer_environment(), output)
        seconds = float(output.with_suffix(".seconds").read_text())
        return Run(peer, seconds, peak_mb, score(scorer, output), [seconds])

    def _measure(self, command: list[str], environment: dict[str, str], *outputs: Path) -> tuple[float, float]:
        """The wall time in seconds and the peak memory in megabytes of a command that writes `outputs`."""
        # Freeing an old file's blocks is no part of the work, and an old result must never be scored.
        for output in outputs:
            output.unlink(missing_ok=True)
        done = subprocess.run([self.xtask, "measure", *command], env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise RunError(done.stderr.strip())
        figures = json.loads(done.stdout)
        return figures["seconds"], figures["peak_bytes"] / 1e6


def score(scorer: Judge, output: Path) -> Scores:
    try:
        scores = scorer.score_file(output)
    except (OSError, ValueError, EOFError) as error:
        raise RunError(f"cannot score {output}: {error}") from error
    if output.stat().st_size > LARGEST_KEPT_BYTES:
        output.unlink()
    return scores
