"""Marginal probabilities and most probable worlds."""
