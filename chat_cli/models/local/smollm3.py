"""Detects SmolLM3 in any GGUF file. It runs with the bundled chat template and the guided strategy."""

import re
from pathlib import Path

TEMPLATE_PATH = Path(__file__).with_suffix(".jinja")
# A GGUF file starts with its architecture: the key, 12 bytes of type and length, then the name.
ARCHITECTURE_PATTERN = re.compile(rb"general\.architecture.{12}smollm3", re.DOTALL)
HEADER_BYTES = 4096


def is_smollm3_file(model_path: Path) -> bool:
    """Return whether the GGUF file at `model_path` has the SmolLM3 architecture."""
    # The gguf library would first read the whole vocabulary, which takes seconds.
    try:
        with model_path.open("rb") as file:
            return bool(ARCHITECTURE_PATTERN.search(file.read(HEADER_BYTES)))
    except OSError:  # the server reports the cause when it loads the file
        return False
