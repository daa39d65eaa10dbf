import pytest

from tests.dashboard.staff import Staff


@pytest.fixture
def admin(api):
    """A logged-in superuser, on the same database as `api`."""
    return Staff.with_role("superuser")
