import pytest

from trials.models import Trial
from trials.record.verify import verify


@pytest.fixture
def api(api):
    """Whatever a test does through the API, each trial must replay afterwards."""
    yield api
    for slug in Trial.objects.values_list("slug", flat=True):
        verify(slug)
