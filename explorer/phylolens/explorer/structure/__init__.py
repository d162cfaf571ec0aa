"""The Structure explorer: Block-HMMs, their evolution, and ranked paths."""
