"""From names to definitions: join paths, filters and validation."""
