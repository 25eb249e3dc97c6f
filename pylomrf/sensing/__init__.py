"""Indirect sensing: from sensor readings, through shapeoids, to the probability of a situation."""
