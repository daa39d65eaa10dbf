import httpx

from tests.harness.api import Api
from tests.harness.installation import Installation
from tests.harness.programs import eventually, free_port


def test_the_demo_moves_in_a_folder_of_its_own_and_prints_a_login_at_every_start(tmp_path):
    nobody = f"127.0.0.1:{free_port()}"
    with Installation(tmp_path, f"postgresql://{nobody}/real", f"redis://{nobody}") as real:
        first = real.serve(command="demo")
        api = Api(first.url, first.printed("Key"))
        before = {trial["slug"]: trial["allocated"] for trial in api.listed("trials")}
        assert [trial["simulated"] for trial in api.listed("trials")] == [True] * 5
        eventually(lambda: all(api.trial(slug)["allocated"] > n for slug, n in before.items()), 60)
        old_password = first.printed("Password")
        first.kill()

        second = real.serve(command="demo")
        assert second.printed("Password") != old_password
        with httpx.Client(base_url=second.url, follow_redirects=True, trust_env=False) as browser:
            token = browser.get("/login/").cookies["csrftoken"]
            login = {"username": "admin", "password": second.printed("Password")}
            page = browser.post("/login/", data=login | {"csrfmiddlewaretoken": token})
            assert page.text.count(">Simulated<") == 5
            assert {browser.get(f"/trials/{slug}/").status_code for slug in before} == {200}
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
