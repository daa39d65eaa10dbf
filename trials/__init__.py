"""Trials as they are stored and served: models, services, the REST API, tasks and commands."""
