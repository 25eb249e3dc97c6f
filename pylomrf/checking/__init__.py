"""Checking a model for slips, and a result against another."""
