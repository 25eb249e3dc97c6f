"""Markov Logic Networks in LoMRF's file formats.

model = pylomrf.Model.load("kb/smokers.mln")
evidence = model.read_evidence("evidence/smokers.db")
network = model.ground(evidence, query=["Smokes/1", "Cancer/1"])
result = pylomrf.marginals(network)
print(result["Cancer(Ada)"], result.exact)
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi. Each loads on first use, so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
