"""From a resolved request to a plan, and from the plan to a sqlglot tree."""
