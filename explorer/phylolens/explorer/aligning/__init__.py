"""What the explorers that align sequences share: Pair, Family and Grammar."""
