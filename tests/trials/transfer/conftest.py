from tests.trials.api.conftest import api  # noqa: F401 (each trial must replay afterwards)
