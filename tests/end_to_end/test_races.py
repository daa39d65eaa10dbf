"""Simultaneous requests to two server processes."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.harness.programs import eventually


def at_once(site, path, bodies, clients=16, **options):
    def post(numbered):
        number, body = numbered
        return site.apis[number % 2].post(path, json=body, **options)

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(post, enumerate(bodies)))


def statuses(responses):
    return Counter(response.status_code for response in responses)


def test_twenty_first_calls_for_one_subject_make_one_allocation(site):
    trial = site.apis[0].create_trial("double", arms="abcd")
    for subject in "stuvw":
        answers = at_once(site, f"trials/{trial}/allocations", [{"subject": subject}] * 20, 20)
        assert statuses(answers) == {201: 1, 200: 19}
        assert len({answer.text for answer in answers}) == 1
    assert site.apis[1].total(trial, "allocated") == 5


def test_outcomes_posted_twice_at_the_same_moment_count_once(site):
    api = site.apis[0]
    trial = api.create_trial("duplicate")
    outcomes = [{"allocation": a["id"], "value": 1} for a in api.allocate_batch(trial, count=8)]
    answers = at_once(site, f"trials/{trial}/outcomes", sorted(outcomes * 2, key=str))
    assert statuses(answers) == {201: 8, 200: 8}
    assert api.total(trial, "observed") == 8


def test_no_outcome_is_lost_between_processes(site):
    api = site.apis[0]
    trial = api.create_trial("lost", arms="abc")
    batch = api.allocate_batch(trial, count=2000)
    outcomes = [{"allocation": a["id"], "value": int(n % 4 == 0)} for n, a in enumerate(batch)]
    assert statuses(at_once(site, f"trials/{trial}/outcomes", outcomes)) == {201: 2000}
    for each in site.apis:
        arms = each.arms(trial).values()
        assert sum(arm["observed"] for arm in arms) == 2000
        assert round(sum(arm["observed"] * arm["mean"] for arm in arms)) == 500
    site.verify(trial)


def test_a_horizon_is_exact_under_load(site):
    trial = site.apis[0].create_trial("cap", horizon=50)
    answers = at_once(site, f"trials/{trial}/allocations", [{}] * 200, 50)
    assert statuses(answers) == {201: 50, 409: 150}
    assert sorted(a.json()["sequence"] for a in answers if a.is_success) == list(range(1, 51))
    site.verify(trial)


def test_simultaneous_repeats_of_an_idempotency_key_act_once(site):
    design = {"slug": "once", "arms": [{"key": "a"}]}
    for path, body in (("trials", design), ("trials/once/allocations", {})):
        answers = at_once(site, path, [body] * 12, headers={"Idempotency-Key": path})
        assert statuses(answers) == {201: 12}
        assert len({answer.text for answer in answers}) == 1


def test_a_bad_request_does_not_spoil_those_that_share_its_commit(site):
    trial = site.apis[0].create_trial("mixed")
    answers = at_once(site, f"trials/{trial}/allocations", [{}, {}, {"eligible": ["x"]}] * 40)
    assert statuses(answers) == {201: 80, 422: 40}


def test_one_of_two_simultaneous_editors_wins(site):
    trial = site.apis[0].create_trial("editors")
    with ThreadPoolExecutor() as pool:
        edits = pool.map(
            lambda n: site.apis[n].patch(f"trials/{trial}", json={"version": 1, "horizon": n + 1}),
            range(2),
        )
    assert statuses(edits) == {200: 1, 409: 1}


def test_each_process_sees_what_the_other_committed(site):
    one, other = site.apis
    trial = one.create_trial("stale", policy={"name": "gittins", "discount": 0.9})
    first = other.allocate(trial)
    other.arms(trial)
    one.report(trial, first, 1)
    assert other.arms(trial)[first["arm"]]["mean"] == 1
    assert other.allocate(trial)["arm"] == first["arm"]
    one.call("PATCH", f"trials/{trial}/arms/{first['arm']}", retired=True)
    assert first["arm"] not in {other.allocate(trial)["arm"] for _ in range(10)}


def test_a_revoked_key_stops_at_once_in_every_process(site):
    one, other = site.apis
    trial = one.create_trial("revoked")
    client = other.as_role("client")
    client.allocate(trial)
    one.delete(f"keys/{one.listed('keys')[0]['id']}")
    assert client.post(f"trials/{trial}/allocations").status_code == 401


def test_a_chunked_body_is_read(site):
    api = site.apis[0]
    path = f"trials/{api.create_trial('chunked')}/allocations"
    assert api.post(path, content=iter([b'{"subject"', b': "s"}'])).json()["subject"] == "s"


def test_background_work_closes_windows(site):
    api = site.apis[0]
    trial = api.create_trial("window", silence={"window": 0.2, "means": 0})
    api.allocate_batch(trial, count=3)
    assert eventually(lambda: api.total(trial, "observed")) == 3


def test_one_idempotency_key_sent_to_two_trials_at_once_fails_no_other_request(site):
    api = site.apis[0]
    trials = [api.create_trial("left"), api.create_trial("right")]

    def ask(trial, key):
        headers = {"Idempotency-Key": key} if key else {}
        return api.post(f"trials/{trial}/allocations", headers=headers).status_code

    with ThreadPoolExecutor(6) as pool:
        for turn in range(20):
            found = pool.map(ask, trials * 3, [f"k{turn}"] * 2 + [None] * 4)
            assert sorted(found) == [201] * 5 + [422]
