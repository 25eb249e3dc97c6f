"""Ground networks: clauses over numbered atoms."""
