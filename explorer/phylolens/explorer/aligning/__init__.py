"""What the explorers of sequences share: Pair, Family, Training and Grammar."""
