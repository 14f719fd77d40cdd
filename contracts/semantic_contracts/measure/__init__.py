"""What rules ask of the warehouse, and the planner that asks it."""
