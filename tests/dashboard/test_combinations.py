import pytest

from tests.trials.api.test_combinations import DAY, FACTORS, ONE, create, play

PAGES = (
    *("", "connect/", "allocate/", "allocate/batch/", "allocate/chosen/", "allocate/preview/"),
    *("outcomes/", "arms/", "arms/new/", "arms/0/", "log/", "log/outcomes/", "log/versions/"),
    *("log/audit/", "files/outcomes/", "files/download/", "simulate/", "settings/"),
)


@pytest.mark.parametrize("design", [{"factors": FACTORS}, {"schedule": DAY, "fixed": {"1": "X"}}])
def test_every_page_opens_or_says_why_not(admin, api, design):
    made = play(api, create(api, **design), score=lambda levels: len(str(levels)))[0]
    api.allocate("t")
    own = f"log/{made['id']}/", f"log/{made['id']}/sheet/"
    statuses = {page: admin.open(f"/trials/t/{page}").status for page in (*PAGES, *own)}
    assert {page: status for page, status in statuses.items() if status not in (200, 409)} == {}
    assert [statuses[page] for page in ("", "log/", own[0])] == [200] * 3
    assert admin.open("/trials/").status == 200


def test_saving_the_settings_keeps_the_factors_and_the_start(admin, api):
    create(api, {"start": [ONE]}, forbidden=[{"base": "CsF"}])
    before = api.trial("t")
    admin.open("/trials/t/settings/").submit(horizon="50")
    after = api.trial("t")
    assert after["horizon"] == 50
    for name in ("factors", "forbidden", "policy"):
        assert after[name] == before[name]
