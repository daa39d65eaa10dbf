import pytest

from tests.conftest import needs
from tests.docs.pages import example
from tests.docs.reader import Reader
from tests.harness.installation import Installation


@pytest.fixture(scope="package")
def reader(new_database, tmp_path_factory):
    """One who has made the README's three calls, from which every page goes on."""
    with new_database("sqlite") as (url, home), Installation(home, url) as installation:
        reader = needs(lambda: Reader(installation, tmp_path_factory.mktemp("clone")))
        reader.paste(example("README.md", "curl"))
        yield reader
