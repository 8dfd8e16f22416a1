"""Run timing benchmarks and print their medians, in seconds unless stated, as Markdown tables."""

import argparse
import sys

from benchmarks import embedded, features, scale, speed
from benchmarks.options import CURRENT_VARIANT, RunOptions, resolve_variant

SUITES = {"speed": speed, "features": features, "scale": scale, "embedded": embedded}


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        usage="%(prog)s [SUITE ...] [--rows TEXT ...] [--against COMMIT] [--rounds N]",
        description=__doc__,
    )
    parser.add_argument(
        "suites", nargs="*", choices=SUITES, metavar="SUITE", help="%(choices)s (default: speed)"
    )
    parser.add_argument(
        "--rows",
        nargs="+",
        action="extend",
        default=[],
        metavar="TEXT",
        help="measure only the rows whose name contains one of these; case-sensitive",
    )
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="COMMIT",
        help="also measure this commit, or the chat-cli executable at this path; repeatable",
    )
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="rounds per median (default: 3)")
    return parser


def main() -> None:
    parser = create_parser()
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds must be at least 1; got {arguments.rounds}")
    try:
        variants = [CURRENT_VARIANT, *map(resolve_variant, arguments.against)]
    except ValueError as error:
        parser.error(f"--against: {error}")
    options = RunOptions(variants, arguments.rows, arguments.rounds)
    suite_names = arguments.suites or ["speed"]
    selected_suites = [
        SUITES[name] for name in suite_names if options.has_selected_row(SUITES[name].ROW_NAMES)
    ]
    if not selected_suites:
        sys.exit(f"No row of {', '.join(suite_names)} contains any of --rows {arguments.rows}.")
    for suite in selected_suites:
        suite.run_suite(options)


if __name__ == "__main__":
    main()
