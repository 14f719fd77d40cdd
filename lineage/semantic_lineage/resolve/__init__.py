"""From one SQL tree to the dependencies of its columns and its rows."""
