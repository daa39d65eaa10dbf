import io

import pytest

from tests.trials.api.test_combinations import create, play
from trials.access import COMMAND_LINE
from trials.problems import Problem
from trials.record.verify import verify
from trials.transfer import imports, previews

DIARY = "Solvent,Base,Ligand,Yield\nthf,KOH,2.50,12\nDMF,CsF,4,\nwater,KOH,1.0,3\n"


def load(slug, text):
    content = text if isinstance(text, bytes) else text.encode()
    tally = imports.run(COMMAND_LINE, slug, io.BytesIO(content), {})
    verify(slug)
    return tally


def test_recorded_combinations_are_imported_once(api):
    trial = create(api)
    tally = load(trial, DIARY)
    assert (tally["recorded"], tally["external"], tally["missing"]) == (3, 3, 1)
    assert load(trial, DIARY)["already_imported"]
    best = api.call("GET", f"trials/{trial}/learned")["best"]
    assert [(*each["levels"].values(), each["mean"]) for each in best] == [
        ("THF", "KOH", 2.5, 12),
        ("water", "KOH", 1, 3),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DIARY.replace("CsF", "NaH"), 'row 3, column "Base"'),
        ("solvent,base,yield\nTHF,KOH,1\n", "ligand"),
        ("arm,yield\ncombination,1\n", "combination"),
    ],
)
def test_a_file_with_a_bad_combination_counts_for_nothing(api, text, words):
    with pytest.raises(Problem, match=words):
        load(create(api), text)
    assert api.trial("t")["allocated"] == 0


def test_a_bench_sheet_is_filled_in_and_imported(api):
    trial = create(api)
    first, *_ = api.allocate_batch(trial, count=4)
    assert load(trial, f"allocation,outcome\n{first['id']},1\n")["recorded"] == 1
    sheet = api.get(f"trials/{trial}/sheet").text.replace(",,,pending", ",7,,pending")
    assert load(trial, sheet)["recorded"] == 3
    assert api.listed(f"trials/{trial}/generations")[0]["mean"] == 5.5


def test_an_export_starts_another_trial(api):
    play(api, create(api))
    export = api.get("trials/t/export").content
    assert load("t", export)["recorded"] == 0
    assert load(create(api, slug="next"), export)["external"] == 6
    assert api.call("GET", "trials/next/learned") == api.call("GET", "trials/t/learned")


def test_a_preview_shows_the_combinations_and_changes_nothing(api):
    shown = previews.preview(COMMAND_LINE, create(api), io.BytesIO(DIARY.encode()), {})
    assert shown["sample"][0]["combination"] == {"solvent": "THF", "base": "KOH", "ligand": "2.5"}
    assert (shown["tally"]["recorded"], api.trial("t")["allocated"]) == (3, 0)


def test_a_file_of_too_many_combinations_is_refused(api):
    with pytest.raises(Problem, match="10,000 rows"):
        load(create(api), DIARY + "THF,KOH,1,5\n" * 10_000)
