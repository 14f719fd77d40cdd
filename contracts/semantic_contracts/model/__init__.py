"""What a run knows before it reads a row."""
