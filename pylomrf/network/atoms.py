"""The names of a network's atoms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pylomrf.arrays import Ints, RowIndex, joined
from pylomrf.constants import Domain
from pylomrf.logic.syntax import Signature

AUXILIARY = "Aux#"  # no predicate can have this name

_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,()]+')  # other dialects quote constants


@dataclass(frozen=True, eq=False)
class AtomBlock:
    """The atoms of one predicate, in natural order: a column of positions in a domain for each argument."""

    signature: Signature
    domains: Sequence[Domain]
    columns: Sequence[Ints]
    count: int

    def arguments(self, rows: Ints) -> list[list[str]]:
        """The constants of these atoms, a list for each argument."""
        pairs = zip(self.domains, self.columns, strict=True)
        return [list(map(domain.names.__getitem__, column[rows].tolist())) for domain, column in pairs]

    def names(self, rows: Ints) -> list[str]:
        name = self.signature.name
        if not self.columns:
            return [f"{name}()"] * len(rows)
        return [f"{name}({arguments})" for arguments in map(",".join, zip(*self.arguments(rows), strict=True))]

    def find(self, arguments: Sequence[str]) -> int:
        """The row of the atom with these arguments, or -1."""
        row = [np.array([domain.position(name)]) for domain, name in zip(self.domains, arguments, strict=True)]
        return int(self._index.find(row, 1)[0])

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.columns, [len(domain) for domain in self.domains], self.count)


class Atoms:
    """Numbers ground atoms: first each block's, then auxiliary atoms, which stand for parts of hard formulas."""

    def __init__(self, blocks: Sequence[AtomBlock], auxiliary_count: int = 0):
        self.blocks = {block.signature: block for block in blocks}
        self.spans: dict[Signature, range] = {}
        self.named_count = 0
        for block in blocks:
            self.spans[block.signature] = range(self.named_count, self.named_count + block.count)
            self.named_count += block.count
        self.auxiliary_count = auxiliary_count

    def __len__(self) -> int:
        return self.named_count + self.auxiliary_count

    def __iter__(self) -> Iterator[str]:
        return iter(self.names(np.arange(len(self))))

    def __getitem__(self, atom: int) -> str:
        return self.names(np.array([range(len(self))[atom]]))[0]

    def names(self, atoms: Ints) -> list[str]:
        """The text of each atom as a result file has it, such as `Friends(Anna,Bob)`."""
        names = np.empty(len(atoms), dtype=object)
        for signature, span in self.spans.items():
            inside = (atoms >= span.start) & (atoms < span.stop)
            if inside.any():
                names[inside] = self.blocks[signature].names(atoms[inside] - span.start)
        auxiliary = atoms >= self.named_count
        names[auxiliary] = [f"{AUXILIARY}({atom - self.named_count})" for atom in atoms[auxiliary].tolist()]
        return names.tolist()

    def mentions(self) -> tuple[Ints, Ints]:
        """Pairs of a constant, numbered across all the domains, and an atom that has it as an argument."""
        offsets: dict[Domain, int] = {}
        constants, atoms = [], []
        for signature, block in self.blocks.items():
            for domain, column in zip(block.domains, block.columns, strict=True):
                constants.append(offsets.setdefault(domain, sum(map(len, offsets))) + column)
                atoms.append(self.spans[signature].start + np.arange(block.count))
        return joined(constants), joined(atoms)

    def index(self, atom: str) -> int:
        """The number of the atom with this text, in any spacing. Raises KeyError if there is none."""
        name, arguments = split_atom(atom)
        block = self.blocks.get(Signature(name, len(arguments)))
        if block is None or (row := block.find(arguments)) < 0:
            raise KeyError(atom)
        return self.spans[block.signature][row]


class ListedAtoms(Atoms):
    """Atoms known only by their names: those of a network file, or of a theory in another dialect."""

    def __init__(self, names: Sequence[str], auxiliary_count: int = 0):
        super().__init__([], auxiliary_count)
        self.named_count, self._names = len(names), np.array(names, dtype=object)

    def names(self, atoms: Ints) -> list[str]:
        names, named = np.array(super().names(atoms), dtype=object), atoms < self.named_count
        names[named] = self._names[atoms[named]]
        return names.tolist()

    def mentions(self) -> tuple[Ints, Ints]:
        numbers: dict[str, int] = {}
        pairs = [
            (numbers.setdefault(constant, len(numbers)), atom)
            for atom, name in enumerate(self._names.tolist())
            for constant in split_atom(name)[1]
        ]
        constants, atoms = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return constants, atoms

    def index(self, atom: str) -> int:
        return self._numbers[plain_spelling(atom)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self._names.tolist())}


def split_atom(text: str) -> tuple[str, list[str]]:
    """The predicate and the arguments in the text of a ground atom."""
    name, _, rest = text.partition("(")
    return name.strip(), _ARGUMENT.findall(rest)


def plain_spelling(text: str) -> str:
    """A ground atom as results spell it: with brackets, and no space between its arguments."""
    name, arguments = split_atom(text)
    return f"{name}({','.join(arguments)})"
