"""How work runs: compilation, vector lanes, threads, surfaces and optimisation."""
