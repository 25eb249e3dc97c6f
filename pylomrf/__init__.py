"""Markov Logic Networks in LoMRF's file formats.

model = pylomrf.Model.load("kb/smokers.mln")
evidence = model.read_evidence("evidence/smokers.db")
network = model.ground(evidence, query=["Smokes/1", "Cancer/1"])
result = pylomrf.marginals(network)
print(result["Cancer(Ada)"], result.exact)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that a command pays only for what it needs.
_HOMES = {
    "Evidence": "evidence",
    "InputError": "errors",
    "Model": "model",
    "Network": "network.core",
    "PylomrfError": "errors",
    "PylomrfWarning": "errors",
    "Result": "inference.results",
    "Rewrites": "grounding.grounder",
    "TooLargeError": "errors",
    "UnsatisfiableError": "errors",
    "evidence_text": "formats.db",
    "marginals": "inference.solve",
    "most_probable": "inference.solve",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from pylomrf.errors import InputError as InputError
    from pylomrf.errors import PylomrfError as PylomrfError
    from pylomrf.errors import PylomrfWarning as PylomrfWarning
    from pylomrf.errors import TooLargeError as TooLargeError
    from pylomrf.errors import UnsatisfiableError as UnsatisfiableError
    from pylomrf.evidence import Evidence as Evidence
    from pylomrf.formats.db import evidence_text as evidence_text
    from pylomrf.grounding.grounder import Rewrites as Rewrites
    from pylomrf.inference.results import Result as Result
    from pylomrf.inference.solve import marginals as marginals
    from pylomrf.inference.solve import most_probable as most_probable
    from pylomrf.model import Model as Model
    from pylomrf.network.core import Network as Network


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pylomrf' has no attribute {name!r}")
    return getattr(import_module(f"pylomrf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
