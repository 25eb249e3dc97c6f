"""Answers, together with how they were reached."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pylomrf.arrays import Floats
from pylomrf.errors import listing, plural
from pylomrf.files import StrPath, write_text
from pylomrf.formats.results import Answers, ResultFormat
from pylomrf.network.atoms import plain_spelling
from pylomrf.network.core import Network

Task = Literal["marginal", "map"]


class Method(NamedTuple):
    """How some of the atoms were answered."""

    engine: Literal["reduction", "exact", "mcsat", "mws", "ilp"]
    atom_count: int
    exact: bool  # for MAP: proven optimal
    detail: str = ""

    def __str__(self) -> str:
        names = {
            "reduction": "hard clauses",
            "exact": "elimination",
            "mcsat": "MC-SAT",
            "mws": "MaxWalkSAT",
            "ilp": "ILP",
        }
        return f"{plural(self.atom_count, 'atom')} by {names[self.engine]}" + f" ({self.detail})" * bool(self.detail)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, float]):
    """Maps each query atom that the evidence leaves unknown to its probability, or to 1 or 0 for MAP."""

    network: Network
    task: Task
    world: Floats  # for all of network.atoms; NaN for a hidden atom that the sampler had no need of
    world_errors: Floats
    methods: tuple[Method, ...]
    unmixed: tuple[str, ...] = ()  # query atoms on which the sampler's chains disagree, worst first
    gap: float = 0.0  # for MAP: how far the cost may be above the optimum; infinite if nothing is known

    @property
    def exact(self) -> bool:
        """Whether the probabilities are exact, or the world is proven to be most probable."""
        return all(method.exact for method in self.methods)

    @cached_property
    def atoms(self) -> list[str]:
        """The query atoms in natural order, as in `array` and `errors`."""
        return self.network.atoms.names(self.network.query)

    @property
    def array(self) -> Floats:
        return self.world[self.network.query]

    @property
    def errors(self) -> Floats:
        """The standard error of each value, 0 where it is exact."""
        return self.world_errors[self.network.query]

    @property
    def cost(self) -> float:
        """For MAP: the weight of the positive clauses that are false and of the negative ones that are true."""
        if self.task != "map":
            raise ValueError("only a most probable world has a cost")
        return float(self.network.clauses.costs(self.world > 0.5).sum())

    def error(self, atom: str) -> float:
        """The standard error of one atom's probability."""
        return float(self.world_errors[self._number(atom)])

    def grid(self, predicate: str) -> tuple[Floats, list[list[str]]]:
        """A query predicate's values with an axis for each argument, NaN where given; and each axis's constants."""
        atoms = self.network.atoms
        named = [signature for signature in atoms.blocks if predicate in (signature.name, str(signature))]
        if len(named) != 1:
            raise KeyError(f"{predicate} does not name one of {listing(atoms.blocks)}")
        block, span = atoms.blocks[named[0]], atoms.spans[named[0]]
        values = np.full([len(domain) for domain in block.domains] or [1], np.nan)
        values[tuple(block.columns) or slice(block.count)] = self.world[span.start : span.stop]
        return values, [list(domain.names) for domain in block.domains]

    @property
    def answers(self) -> Answers:
        """What a result file says of this result."""
        return Answers(self.atoms, self.array, self.errors, self.task == "map")

    def text(self, format: ResultFormat = "lomrf", true_only: bool = False) -> str:
        """The text of a result file. `true_only` leaves out the false atoms of a MAP result."""
        return self.answers.text(format, true_only)

    def save(self, path: StrPath, format: ResultFormat = "lomrf", true_only: bool = False) -> None:
        write_text(path, self.text(format, true_only))

    def summary(self) -> str:
        """A few lines on the network's size, the engines and how far to trust the answer."""
        lines = [f"Network: {self.network}", f"Answered: {'; '.join(map(str, self.methods)) or 'nothing is unknown'}"]
        if self.task == "map":
            doubt = f"at most {self.gap:.6g} above the optimum" if np.isfinite(self.gap) else "not proven optimal"
            lines.append(f"MAP: cost {self.cost:.10g}, {'proven optimal' if self.exact else doubt}")
        elif self.exact:
            lines.append("Marginals: exact")
        else:
            worst = int(self.network.query[self.errors.argmax()])
            size, name = self.world_errors[worst], self.network.atoms[worst]
            lines.append(f"Marginals: estimated; the largest standard error is {size:.2g}, for {name}")
        if self.unmixed:
            lines.append(f"The chains disagree, so do not trust: {listing(self.unmixed)}")
        return "\n".join(lines)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.atoms, self.network.query.tolist(), strict=True))

    def _number(self, atom: str) -> int:
        number = self._numbers.get(plain_spelling(str(atom)))
        if number is None:
            raise KeyError(f"{atom} is not a query atom that the evidence leaves unknown")
        return number

    def __getitem__(self, atom: str) -> float:
        return float(self.world[self._number(atom)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.atoms)

    def __len__(self) -> int:
        return len(self.network.query)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.array, dtype=dtype)

    def __repr__(self) -> str:
        return f"<Result: {self.task}, {plural(len(self), 'atom')}, {'exact' if self.exact else 'approximate'}>"
