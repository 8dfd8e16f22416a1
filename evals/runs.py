"""The evaluations' shared model options, and the result log from which a run resumes."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from chat_cli.settings import Settings

OUTPUT_DIRECTORY = Path(__file__).with_name(".work")


def create_argument_parser(description: str) -> argparse.ArgumentParser:
    """Return a parser with `description`, the options that select a model, and `--fresh`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--provider", default="")
    parser.add_argument("--base-url", default="")
    parser.add_argument("--model", default="")
    parser.add_argument("--strategy", default="", choices=["native", "two-step", "guided"])
    parser.add_argument("--fresh", action="store_true", help="discard earlier results instead of resuming")
    return parser


def create_settings(options: argparse.Namespace) -> Settings:
    """Return settings from `options` alone, since the user's persona or tools would change the results."""
    return Settings(options.provider, options.base_url, options.model, strategy=options.strategy, max_steps=4)


class ResultLog:
    """An append-only JSON Lines file of keyed results. `results` holds the latest for each key."""

    def __init__(self, evaluation_name: str, model_name: str, options: argparse.Namespace) -> None:
        """Load the log of `evaluation_name`, `model_name` and `options.strategy`, unless `options.fresh`."""
        OUTPUT_DIRECTORY.mkdir(exist_ok=True)
        file_name = f"{evaluation_name} {model_name} {options.strategy or 'default'}.jsonl"
        self.path = OUTPUT_DIRECTORY / re.sub(r"[^\w.-]+", "_", file_name)
        if options.fresh:
            self.path.unlink(missing_ok=True)
        self.path.touch()
        self.results: dict[str, Any] = dict(map(json.loads, self.path.read_text().splitlines()))

    def append_result(self, key: str, result: object) -> None:
        """Store `result` under `key`, in `results` and in the file."""
        self.results[key] = result
        with self.path.open("a") as file:
            print(json.dumps([key, result]), file=file)
