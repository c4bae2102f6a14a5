"""Maps 6 GB of rows within 4 GB, and holds each run's estimate of its memory against its peak.

Run it through `cargo xtask bench --streaming`. The system enforces the cap, as a limit on the address space.
"""

import argparse
import json
import re
import resource
import subprocess
from pathlib import Path

from machine import processor_name
from peers import CORES

ROOT = Path(__file__).resolve().parents[2]
FOLDER, INPUT = ROOT / "target" / "bench" / "streaming", ROOT / "datasets" / "derived" / "pixels2m.npy"
CAP = 4_000_000_000
JOBS = {
    "pca": "pca --dims 50",
    "som": "som --grid 16x16",
    "tsne": "tsne --pca 50",
    "pacmap": "pacmap",
    "umap": "umap --pca 50",
    "sample": "tsne --pca 50 --fit-sample 200000 --save-model sample.model",
    "transform": "transform sample.model",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench --streaming", description=__doc__, allow_abbrev=False)
    parser.add_argument("--streaming", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument(
        "--only", nargs="+", choices=JOBS, default=list(JOBS), help="just these; transform needs sample"
    )
    parser.add_argument("--binary", type=Path, metavar="PATH", help="time this planiform instead of building one")
    parser.add_argument("--xtask", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    if not INPUT.exists():
        subprocess.run([arguments.xtask, "datasets", INPUT.stem], check=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(
        f"{processor_name()}, {CORES} cores\n\n| command | seconds | peak MB | estimate over peak |\n"
        + "|---" * 4
        + "|"
    )
    for name in arguments.only:
        command = [arguments.xtask, "measure", arguments.binary.resolve(), *JOBS[name].split(), INPUT]
        done = subprocess.run(
            [*command, "--max-memory", str(CAP), "-o", f"{name}.npy", "--verbose"],
            cwd=FOLDER,
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        )
        (FOLDER / f"{name}.log").write_text(done.stderr)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        run, estimate = json.loads(done.stdout), max(map(float, re.findall(r"about (\d+) MB", done.stderr)))
        peak = run["peak_bytes"] / 1e6
        print(f"| `{JOBS[name]}` | {run['seconds']:.1f} | {peak:,.0f} | {estimate / peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
