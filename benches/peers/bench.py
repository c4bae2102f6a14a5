"""Times planiform beside its peers and prints a Markdown table. Run it through `cargo xtask bench`.

planiform's time is that of its whole process, as a median of several runs. A peer's time is that of its fit alone.
The ratio is the fastest peer's time over planiform's. The exit status is 1 if a program failed, not if a target
was missed.
"""

import argparse
import json
import sys
from pathlib import Path

import report
from machine import processor_name
from peers import CORES
from plan import Row, load_rows
from runner import RunError, Runner

FOLDER = Path(__file__).resolve().parents[2] / "target" / "bench"


def parse_arguments(rows: dict[str, Row], words: list[str]) -> argparse.Namespace:
    quick = ", ".join(name for name, row in rows.items() if row.quick)
    parser = argparse.ArgumentParser(
        prog="cargo xtask bench",
        description=__doc__,
        epilog=f"Rows: {', '.join(rows)}. By default: {quick}, each against its fastest peer.",
        allow_abbrev=False,
    )
    parser.add_argument("--full", action="store_true", help="every row, against its one or two fastest peers")
    parser.add_argument("--only", nargs="+", action="extend", choices=rows, metavar="ROW", help="just these rows")
    parser.add_argument("--reading", action="store_true", help="time the reading of files instead")
    parser.add_argument("--formats", action="store_true", help="time each format beside its Python reader instead")
    parser.add_argument("--streaming", action="store_true", help="map more rows than memory holds instead")
    parser.add_argument("--plotting", action="store_true", help="time a picture beside matplotlib instead")
    parser.add_argument("--sweep", action="store_true", help="time every interface on other inputs instead")
    rivals = parser.add_mutually_exclusive_group()
    rivals.add_argument("--all-peers", action="store_true", help="add the slower peers")
    rivals.add_argument("--no-peers", action="store_true", help="run planiform alone, against the recorded scores")
    parser.add_argument("--binary", type=Path, metavar="PATH", help="time this planiform instead of building one")
    parser.add_argument(
        "--json", type=Path, metavar="PATH", default=FOLDER / "results.json", help="default: target/bench/results.json"
    )
    parser.add_argument("--xtask", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args(words)


def choose_rows(rows: dict[str, Row], arguments: argparse.Namespace) -> list[Row]:
    if arguments.only:
        return [row for row in rows.values() if row.name in arguments.only]
    return [row for row in rows.values() if row.quick or arguments.full]


def choose_peers(row: Row, arguments: argparse.Namespace) -> list[str]:
    if arguments.no_peers:
        return []
    if arguments.all_peers:
        return row.peers + row.slower_peers
    return row.peers if arguments.full else row.peers[:1]


def run(rows: list[Row], arguments: argparse.Namespace) -> bool:
    """Whether every program ran."""
    if arguments.binary is None or not arguments.binary.is_file():
        raise RunError(f"there is no program at {arguments.binary}")
    runner = Runner(arguments.xtask, arguments.binary.resolve(), FOLDER)
    for name in dict.fromkeys(name for row in rows for name in row.inputs()):
        runner.provide_input(name)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)

    print(f"{processor_name()}, {CORES} cores", "", *report.header(), sep="\n", flush=True)
    records = []
    for row in rows:
        outcome = runner.run_row(row, choose_peers(row, arguments))
        print(*report.table_lines(outcome), sep="\n", flush=True)
        for error in outcome.errors:
            print(f"{row.name}: {error}", file=sys.stderr)
        # Saved after each row, so that an interrupted run keeps what it has measured.
        records.append(report.record(outcome))
        results = {"processor": processor_name(), "cores": CORES, "rows": records}
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"\nThe figures are also in {arguments.json}", file=sys.stderr)
    return not any(record["errors"] for record in records)


def main() -> None:
    rows = load_rows()
    arguments = parse_arguments(rows, sys.argv[1:])
    try:
        sys.exit(0 if run(choose_rows(rows, arguments), arguments) else 1)
    except RunError as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
