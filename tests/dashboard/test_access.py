"""Roles, logins and keys."""

import re
import uuid

import pytest
from django.contrib.auth.models import User
from django.test import override_settings

from dashboard import urls
from tests.dashboard.staff import Staff
from tests.harness.api import Api

PASSWORD = "a long walk by the sea"
BOTH, READERS = {"client", "analyst"}, {"analyst"}
# Who, beside admins, may open each of a trial's addresses.
OPEN_TO = {
    "": BOTH,
    "connect/": BOTH,
    "files/download/": BOTH,
    "files/download/sheet/": BOTH,
    "allocate/": {"client"},
    "allocate/batch/": {"client"},
    "outcomes/": {"client"},
    "outcomes/by-subject/": {"client"},
    "files/outcomes/": {"client"},
    "allocate/preview/": READERS,
    "arms/": READERS,
    "log/": READERS,
    "log/outcomes/": READERS,
    "log/versions/": READERS,
    "log/audit/": READERS,
    "log/{id}/": READERS,
    "log/{id}/sheet/": READERS,
    "simulate/": READERS,
    "files/download/export/": READERS,
    "analysis/": READERS,
    "analysis/weighting/": READERS,
    "analysis/rerandomisation/": READERS,
    "report/": READERS,
    "proof/": READERS,
    "proof/record/": READERS,
    "allocate/chosen/": set(),
    "arms/new/": set(),
    "arms/0/": set(),
    "files/arms/": set(),
    "settings/": set(),
    "settings/status/": set(),
    "settings/erase/": set(),
    "settings/delete/": set(),
}


@pytest.fixture
def fast_hashes():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


def log_in(name, password):
    return Staff().open("/login/").submit(username=name, password=password)


def addresses(patterns, prefix="/"):
    examples = {"slug": "t", "int": "1", "uuid": str(uuid.uuid4())}
    for each in patterns:
        path = prefix + re.sub(r"<(\w+):\w+>", lambda part: examples[part[1]], str(each.pattern))
        if hasattr(each, "url_patterns"):
            yield from addresses(each.url_patterns, path)
        else:
            yield re.sub(r"\(.*\)", "0" * 64, path).replace("^", "").replace("$", "")


def test_every_page_but_the_login_needs_one(api):
    api.create_trial()
    for path in {*addresses(urls.urlpatterns), "/api/docs/"} - {"/login/"}:
        assert Staff().get(path)["Location"].startswith("/login/"), path


@pytest.mark.parametrize("role", ["client", "analyst", "admin"])
def test_a_role_opens_its_own_pages_in_its_own_trial_alone(api, role):
    api.create_trial()
    api.create_trial("other")
    made, staff = api.allocate("t"), Staff.with_role(role, "t")
    for path, roles in OPEN_TO.items():
        status = staff.get("/trials/t/" + path.format(**made), follow=True).status_code
        assert status == (200 if role in {"admin", *roles} else 403), path
        for slug in ("other", "unheard-of"):
            assert staff.get(f"/trials/{slug}/{path.format(**made)}").status_code == 403
    for path in ("/people/", "/people/new/", "/people/audit/", "/trials/new/"):
        assert staff.get(path).status_code == 403
    assert "other" not in staff.open("/").text


@pytest.mark.parametrize("role", ["client", "analyst"])
def test_only_admins_change_things(api, role):
    api.create_trial()
    made, staff = api.allocate("t"), Staff.with_role(role)
    presses = {
        "/trials/t/arms/0/retire/": {},
        "/trials/t/settings/status/": {"status": "paused"},
        f"/trials/t/log/{made['id']}/": {"status": "void", "reason": "x"},
        "/keys/new/": {"name": "x", "role": "admin"},
        "/keys/1/revoke/": {},
        f"/people/{staff.user.pk}/": {"action": "role", "role": "admin"},
    }
    assert {staff.press(path, **data).status for path, data in presses.items()} == {403}
    entered = staff.press(f"/trials/t/outcomes/of/{made['id']}/", value="1")
    assert entered.status == (200 if role == "client" else 403)


def test_a_client_is_shown_no_results_and_no_sequence_numbers(api):
    api.create_trial(arms=[{"key": "a", "history": {"successes": 9, "failures": 6}}, "b"])
    made = api.allocate_batch("t", count=777)
    api.report_batch("t", [{"allocation": each["id"], "value": 1} for each in made[:700]])
    staff = Staff.with_role("client")
    sheet = staff.open("/trials/t/allocate/").submit(subject="mine")
    paths = [f"/trials/t/{path}" for path, roles in OPEN_TO.items() if "client" in roles]
    for path in ["/trials/", sheet.path, *(path for path in paths if "sheet" not in path)]:
        page = staff.open(path)
        assert not re.search(r"%|\bindex\b|Leading|\b(77[78]|70[01]|750)\b", page.text), path
        assert not re.search(r"=750\b", page.html)


def test_a_new_person_logs_in_with_their_role_and_changes_their_password(admin, api, fast_hashes):
    api.create_trial()
    form = admin.open("/people/new/")
    assert form.submit(username="lab", password="password").marked == {"password"}
    assert form.submit(username="superuser", password=PASSWORD).marked == {"username"}
    form.submit(username="lab", password=PASSWORD, role="analyst", trial="t")
    staff = log_in("lab", PASSWORD).staff
    assert [staff.get(f"/trials/t/{path}").status_code for path in ("log/", "allocate/")] == [
        200,
        403,
    ]
    new = dict.fromkeys(["new_password1", "new_password2"], PASSWORD + "!")
    staff.open("/password/").submit(new, old_password=PASSWORD)
    assert [log_in("lab", each).path for each in (PASSWORD, PASSWORD + "!")] == [
        "/login/",
        "/trials/",
    ]
    assert 'Created the login "lab": analyst in t' in admin.open("/people/audit/").text


def test_repeated_failures_lock_one_login_until_an_admin_unlocks_it(admin, fast_hashes):
    lab, _ = (User.objects.create_user(name, password=PASSWORD) for name in ("lab", "other"))
    for _ in range(5):
        log_in("lab", "a guess")
    assert "Too many attempts" in log_in("lab", PASSWORD).text
    assert log_in("other", PASSWORD).path == "/trials/"
    assert "lab Locked out" in admin.open("/people/").text
    admin.press(f"/people/{lab.pk}/", action="unlock")
    assert log_in("lab", PASSWORD).path == "/trials/"


@pytest.mark.parametrize("role", ["superuser", "admin"])
def test_the_last_admin_cannot_be_removed(api, role):
    api.create_trial()
    Staff.with_role("admin", "t")
    last = Staff.with_role(role)
    own = f"/people/{last.user.pk}/"
    for press in ({"action": "off"}, {"action": "take"}, {"action": "role", "role": "client"}):
        assert "This is the last admin" in last.press(own, **press).text
    heir = Staff.with_role("analyst")
    last.press(f"/people/{heir.user.pk}/", action="role", role="admin")
    heir.press(own, action="off")
    assert last.open("/people/").path.startswith("/login/")


def test_a_key_is_shown_once_and_can_be_revoked(admin, api):
    api.create_trial()
    form = admin.open("/keys/new/?trial=t")
    (secret,) = set(re.findall(r"nxa_\w+", form.submit(name="shop").text))
    assert "nxa_" not in form.submit(name="shop").html + admin.open("/keys/").html
    shop = Api(api.url, secret, api._given_transport)
    shop.allocate("t")
    admin.press(re.search(r"/keys/\d+/revoke/", admin.open("/keys/").html)[0])
    assert shop.post("trials/t/allocations").status_code == 401
