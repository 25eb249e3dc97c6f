"""What the user can ask of the engines."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Literal

from pylomrf.errors import InputError

Engine = Literal["auto", "exact", "mcsat", "mws", "ilp"]

DEFAULT_PRECISION = 0.01


@dataclass(frozen=True)
class Settings:
    """None leaves a budget to the engine, which then counts work and not seconds."""

    engine: Engine = "auto"
    seed: int = 0
    time_limit: float | None = None  # seconds; the one setting that lets answers vary between runs
    samples: int | None = None  # of MC-SAT, over all chains
    precision: float = DEFAULT_PRECISION  # without `samples`, the largest standard error to stop at
    max_flips: int | None = None  # of MaxWalkSAT, in each try
    max_tries: int | None = None
    target_cost: float = 0.0  # of the whole world, at which MaxWalkSAT may stop
    tabu_length: int = 10
    greedy_chance: float = 0.5
    started: float = field(default_factory=time.monotonic, compare=False, repr=False)

    def __post_init__(self) -> None:
        rules = [
            ("seed", self.seed >= 0, "must not be negative"),
            ("time_limit", self.time_limit is None or self.time_limit > 0, "must be positive"),
            ("samples", self.samples is None or self.samples > 0, "must be positive"),
            ("precision", 0 < self.precision < 1, "must lie between 0 and 1"),
            ("max_flips", self.max_flips is None or self.max_flips >= 0, "must not be negative"),
            ("max_tries", self.max_tries is None or self.max_tries >= 0, "must not be negative"),
            ("target_cost", self.target_cost >= 0, "must not be negative"),
            ("tabu_length", self.tabu_length > 0, "must be positive"),
            ("greedy_chance", 0 < self.greedy_chance < 1, "must lie between 0 and 1"),
        ]
        for name, holds, demand in rules:
            if not holds:
                raise InputError(f"{name} {demand}, but is {getattr(self, name)}")

    def after_paying(self, cost: float) -> "Settings":
        """The settings for the rest of a network, of which the parts answered so far cost this much."""
        return replace(self, target_cost=max(self.target_cost - cost, 0.0))

    @property
    def seconds_left(self) -> float:
        return math.inf if self.time_limit is None else self.started + self.time_limit - time.monotonic()
