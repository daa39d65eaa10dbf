import csv
import io

from django.db import connection

from trials.background import jobs

NUMERIC = {"outcome": {"type": "numeric"}}


def send(api, trial, content, address="imports", headers=None, **choices):
    return api.post(f"trials/{trial}/{address}", content=content, params=choices, headers=headers)


def finished(api, response):
    assert response.status_code == 202, response.text
    jobs.run(response.json()["id"])
    return api.get(api.url + response.headers["Location"]).json()


def imported(api, trial, content, **choices):
    job = finished(api, send(api, trial, content, **choices))
    assert job["status"] == "done", job["problem"]
    return job["result"]


def bad_rows(api, trial, content, **choices):
    job = finished(api, send(api, trial, content, **choices))
    assert job["status"] == "failed"
    return [(each["row"], each["column"]) for each in job["problem"]["errors"]]


def closing_connection(work):
    try:
        return work()
    finally:
        connection.close()


def totals(api, trial, *names):
    names = names or ("observed", "mean")
    return {key: tuple(arm[name] for name in names) for key, arm in api.arms(trial).items()}


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
