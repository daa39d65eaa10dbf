"""Real parts for tests and benchmarks: PostgreSQL, Redis, servers, workers and an API client."""
