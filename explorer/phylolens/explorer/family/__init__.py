"""The Family explorer: a multiple alignment, its domains and its ancestors."""
