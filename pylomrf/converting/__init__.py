"""Moves a model among the dialects without changing its distribution."""
