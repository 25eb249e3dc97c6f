"""Reading input files, and replacing output files only once they are complete."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pylomrf.errors import InputError, Location, Source, suggestion

StrPath = str | os.PathLike[str]


def read_source(path: StrPath, wanted_at: Location | None = None) -> Source:
    """Read a UTF-8 file, with or without a byte-order mark. An accent that stands apart joins its letter."""
    file = Path(path)
    try:
        return Source(str(path), unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
    except FileNotFoundError:
        neighbours = (str(other) for other in file.parent.glob("*"))
        raise InputError(f"cannot read {path}: no such file{suggestion(str(path), neighbours)}", wanted_at) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", wanted_at) from None


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any long work, an output that is one of the inputs or has nowhere to go."""
    file = Path(path)
    if file.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not file.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {file.parent}")
    for other in inputs:
        if file.is_file() and Path(other).exists() and file.samefile(other):
            raise InputError(f"the output {path} is also an input; choose another name")
    if _is_stream(file):
        return
    # Replacing a file needs only the folder's permission, so the file's own is honoured here.
    if file.exists() and not os.access(file, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if not os.access(folder := file.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {folder} is read-only")


@contextmanager
def replacing(path: StrPath, binary: bool = False) -> Iterator[IO[Any]]:
    """Open an output that takes the place of `path` only if the block succeeds.

    Pipes and devices such as /dev/stdout cannot be replaced, so they are written directly.
    """
    how: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": "\n"}
    suffix = "b" if binary else ""
    file = Path(path)
    try:
        check_output(path)
        if _is_stream(file):
            with file.open("a" + suffix, **how) as stream:
                yield stream
            return
        file = file.resolve()  # keep a symbolic link, and replace what it points to
        draft = file.with_name(f".{file.name[:100]}.{os.urandom(4).hex()}.part")
        try:
            with draft.open("x" + suffix, **how) as stream:
                if file.exists():
                    draft.chmod(stat.S_IMODE(file.stat().st_mode))
                yield stream
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text)


def _is_stream(file: Path) -> bool:
    descriptor = file.absolute().as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (file.exists() and not file.is_file())
