"""Why a metric moved: what changed on its own lineage, likeliest first."""
