"""What a series leads one to expect."""
