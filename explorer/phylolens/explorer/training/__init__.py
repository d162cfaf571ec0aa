"""The Training explorer: fit MixDom to families, and see how much data that takes."""
