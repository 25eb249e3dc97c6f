"""What the user can ask of the learners."""

import math
from dataclasses import dataclass

from pylomrf.errors import InputError


@dataclass(frozen=True)
class Options:
    """The names and defaults are those of LoMRF's flags; `epochs`, `l2` and `seed` are additions."""

    loss_augmented: bool = False  # predict the world that is both likely and wrong
    loss_scale: float = 1.0  # MAX_MARGIN and CDA
    c: float = 1000.0  # MAX_MARGIN: the cost of slack
    epsilon: float = 0.001
    iterations: int = 1000  # the most rounds of MAX_MARGIN, or steps of LIKELIHOOD
    l1_regularization: bool = False
    non_margin_rescaling: bool = False
    sigma: float = 1.0  # CDA
    lambda_: float = 0.01  # ADAGRAD: the L1 penalty
    eta: float = 1.0
    delta: float = 1.0
    epochs: int | None = None  # passes of ADAGRAD and CDA: 1, or more where atoms are hidden
    l2: float | None = None  # LIKELIHOOD: None leaves it to cross-validation
    seed: int = 0

    def __post_init__(self) -> None:
        positive = "c", "sigma", "eta", "epochs"
        for name in (*positive, "loss_scale", "epsilon", "iterations", "lambda_", "delta", "l2", "seed"):
            value = getattr(self, name)
            if value is not None and not (0 < value < math.inf or (value == 0 and name not in positive)):
                raise InputError(f"{name} must be {'positive' if name in positive else '0 or more'}, but is {value}")
