"""First-order theories and their transformations."""
