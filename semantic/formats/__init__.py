"""Dataset contracts in other formats."""
