"""Writes files that belong together."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from pylomrf.files import replacing


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """No file takes its place until all are complete."""
    with ExitStack() as stack:
        for file, content in files.items():
            stream = stack.enter_context(replacing(file, isinstance(content, bytes)))
            stream.write(content)
            stream.flush()  # a full disk must show before the first file is replaced
