"""Files, YAML, git and the network, each in one place."""
