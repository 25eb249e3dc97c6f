"""From a theory and its evidence to a ground network, by joins."""
