"""Compiled loops for MC-SAT and MaxWalkSAT. They take flat arrays, allocate nothing and release the GIL."""
