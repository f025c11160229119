"""Each engine, as a function from a case to its rows of decision and probabilities."""
