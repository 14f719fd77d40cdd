"""Rules that need no contract: a fault in a source, and a model that is not what its SQL gives."""
