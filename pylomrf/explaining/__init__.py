"""Why an atom has its answer."""
