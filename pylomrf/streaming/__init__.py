"""Inference over a feed of facts, one time point after another."""
