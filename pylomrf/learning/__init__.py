"""Learning the weights of a theory from labelled evidence."""
