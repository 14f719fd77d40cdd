"""A simulated shop, the incidents that befall it, and the scoring of what is reported."""
