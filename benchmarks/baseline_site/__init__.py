"""The serving baseline: the allocation endpoint that anyone would write first, by the ORM."""
