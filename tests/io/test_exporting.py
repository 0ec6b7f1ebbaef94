"""Exports hold the whole result, keep text as text, and destroy nothing."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import phoncat as pc
from phoncat.io import LIMITS

AWKWARD = ["=cmd", "<b>", "$x_", "+voice", "-1+1", "@sum", "{=1}", "'a", "http://a.b", "pʰ 바"]


def settings(table):
    return table.groupby("setting", sort=False)["value"].sum().map(json.loads).to_dict()


def read(path, name):
    if path.suffix == ".xlsx":
        return pd.read_excel(
            path, name, engine="openpyxl", dtype={"value": str}, keep_default_na=name != "settings"
        )
    file = path.with_suffix(f".{name}.csv")
    return pd.read_csv(
        file if file.exists() else path, dtype={"value": str}, keep_default_na=name != "settings"
    )


@pytest.fixture(params=["xlsx", "csv"])
def path(request, tmp_path):
    return tmp_path / f"result.{request.param}"


def test_a_comparison(path):
    result = pc.compare(pc.load("allen_miller_exp1"), pc.load("clapp"), observers=["ideal"], seed=7)
    pc.export(result, path)
    for name in ("scores", "predictions"):
        assert_frame_equal(read(path, name), result.tables()[name], check_dtype=False)
    about = {"format": 1, "phoncat": pc.__version__, "tables": list(result.tables())}
    assert settings(read(path, "settings")) == about | result.settings
    assert result.settings["seed"] == 7


def test_a_run_repeats_from_its_export(path):
    run = pc.simulate(pc.load("korean_start"), 200, {("lenis", "vot"): 1}, seed=2**60 + 1)
    pc.export(run, path)
    saved = settings(read(path, "settings"))
    assert saved["bias"] == [["lenis", "vot", 1]]
    bias = {(category, cue): amount for category, cue, amount in saved["bias"]}
    again = pc.simulate(read(path, "start"), saved["iterations"], bias, seed=saved["seed"])
    assert_frame_equal(read(path, "final"), again.final, check_dtype=False, check_categorical=False)


def test_a_sweep(path):
    vary = {"bias": {"none": {}, "up": {("lenis", "vot"): 1}}}
    runs = pc.sweep(pc.load("korean_start"), vary, seeds=[3, 2**60 + 1], iterations=50)
    pc.export(runs, path)
    np.testing.assert_allclose(read(path, "table")["mean"], runs["mean"])
    assert read(path, "table")["seed"].tolist() == runs["seed"].tolist()
    assert settings(read(path, "settings"))["seeds"] == [3, 2**60 + 1]


def test_format_1(tmp_path):
    table = pd.DataFrame({"x": [-1.5, None]}, pd.Index(["a", "=b"], name="label"))
    table.attrs["settings"] = {"seed": np.int64(3), "bias": {("a", "vot"): -1}}
    main, about = pc.export(table, tmp_path / "a.csv")
    assert main.read_text("utf-8") == "\ufefflabel,x\na,-1.5\n'=b,\n"
    assert about.read_text("utf-8-sig").splitlines() == [
        "setting,value",
        "format,1",
        f'phoncat,"""{pc.__version__}"""',
        'tables,"[""table""]"',
        "seed,3",
        'bias,"[[""a"", ""vot"", -1]]"',
    ]


def test_long_settings_are_whole(path):
    table = pd.DataFrame({"x": [1]})
    table.attrs["settings"] = {"seeds": list(range(20_000))}
    pc.export(table, path)
    assert settings(read(path, "settings"))["seeds"] == list(range(20_000))


def test_labels_stay_text(tmp_path):
    table = pd.DataFrame({"=head": AWKWARD, "kind": pd.Categorical(AWKWARD)})
    (book,) = pc.export(table, tmp_path / "a.xlsx")
    cells = list(openpyxl.load_workbook(book)["table"]["A"])
    assert [cell.value for cell in cells] == ["=head", *AWKWARD]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in cells)
    text = pd.read_csv(pc.export(table, tmp_path / "a.csv")[0], header=None)
    assert not text.stack().str.match("[=+@-]").any()
    assert text[1].str.removeprefix("'").tolist() == ["kind", *AWKWARD]


def test_nothing_is_overwritten_unasked(path):
    last = pc.export(pd.DataFrame({"x": [1]}), path)[-1]
    for file in set(path.parent.iterdir()) - {last}:
        file.unlink()
    before = last.read_bytes()
    with pytest.raises(FileExistsError, match="overwrite=True"):
        pc.export(pd.DataFrame({"x": [2]}), path)
    assert (list(path.parent.iterdir()), last.read_bytes()) == ([last], before)
    pc.export(pd.DataFrame({"x": [2]}), path, overwrite=True)
    assert read(path, "table")["x"].tolist() == [2]


def test_a_failure_leaves_the_earlier_export(path):
    class Unwritable:
        def __str__(self):
            raise OSError("No space left on device")

    before = {file: file.read_bytes() for file in pc.export(pd.DataFrame({"x": [1]}), path)}
    with pytest.raises(OSError, match="No space"):
        pc.export(pd.DataFrame({"x": [2, Unwritable()]}), path, overwrite=True)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match=r"Export it as \.csv"):
        pc.export(pd.DataFrame({"x": range(LIMITS["sheet_rows"] + 1)}), tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"\.xlsx or \.csv"):
        pc.export(pd.DataFrame({"x": [1]}), tmp_path / "a.pdf")
    with pytest.raises(TypeError, match="not a str"):
        pc.export("a.csv", tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


def test_a_cell_is_never_cut_short(tmp_path):
    table = pd.DataFrame({"x": ["a" * 40_000]})
    with pytest.raises(ValueError, match=r"Export it as \.csv"):
        pc.export(table, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_what_is_exported_reads_back_the_same(path):
    vot = np.random.default_rng(0).normal(30, 10, len(AWKWARD)).round(9)
    tokens = pc.read_production(pd.DataFrame({"category": AWKWARD, "vot": vot, "=word": AWKWARD}))
    pc.export(tokens, path)
    assert_frame_equal(pc.read_production(path), tokens, check_exact=True)
    curve = pd.DataFrame({"vot": [-10, 40], "proportion": [0.25, 1]})
    shares = pc.read_responses(curve, one_means="+voice")
    pc.export(shares, path, overwrite=True)
    assert_frame_equal(pc.read_responses(path), shares)
    assert pc.read_responses(path).attrs["proportions"]


class Result:
    def __init__(self, **tables):
        self.tables, self.settings = lambda: tables, {}


def test_an_overwrite_leaves_nothing_of_the_earlier_export_and_all_else(tmp_path):
    table = pd.DataFrame({"x": [1]})
    pc.export(Result(scores=table, intervals=table), tmp_path / "a.csv")
    (mine := tmp_path / "a.mine.csv").write_text("x")
    written = pc.export(Result(scores=table), tmp_path / "a.csv", overwrite=True)
    assert set(tmp_path.iterdir()) == {*written, mine}


def test_people_are_renumbered_alike_in_every_table(path):
    result = Result(
        listeners=pd.DataFrame({"listener": ["O'Neil", "Kim", "Kim"], "note": [None, "", "fine"]}),
        held_out=pd.DataFrame({"by": ["subj", "block"], "group": ["Kim", "Kim"]}),
        notes=pd.DataFrame(
            {"note": ["Listener 'Kim', listener \"O'Neil\" and talker 'Lee' guess"]}
        ),
    )
    pc.export(result, path)
    assert read(path, "listeners")["listener"].tolist() == [1, 2, 2]
    assert read(path, "held_out")["group"].astype(str).tolist() == ["2", "Kim"]
    assert read(path, "notes")["note"][0] == "Listener '2', listener '1' and talker '3' guess"
    assert result.tables()["listeners"]["listener"][0] == "O'Neil"
    pc.export(result, path, overwrite=True, ids=True)
    assert read(path, "listeners")["listener"].tolist() == ["O'Neil", "Kim", "Kim"]


def test_a_plain_table_is_renumbered_too(path):
    people = {"Participant Private ID": [907, 314, None], "E-mail": ["a@x.invalid", None, None]}
    table = pd.DataFrame(people, pd.CategoricalIndex(["Ann", "Bo", "Ann"], name="speaker"))
    pc.export(table.assign(listeners=907), path)
    np.testing.assert_array_equal(
        read(path, "table"), [[1, 3, 5, 907], [2, 4, np.nan, 907], [1, np.nan, np.nan, 907]]
    )


def test_people_under_a_header_of_ones_own_or_across_the_top(tmp_path):
    heard = pc.load("clapp_groups").rename(columns={"listener": "Kennung"})
    heard["Kennung"] = "secret" + heard["Kennung"].astype(str)
    result = pc.compare(
        pc.load("allen_miller_exp1"), heard, hold_out="Kennung", observers=["ideal"]
    )
    across = heard.rename(columns={"Kennung": "subj"}).pivot_table("count", "place", "subj")
    for file in pc.export(result, tmp_path / "a.csv") + pc.export(across, tmp_path / "b.csv"):
        assert "secret" not in file.read_text("utf-8")


def test_other_tables_of_people(tmp_path):
    heard = pc.load("clapp_groups")
    heard["Kennung"] = "secret" + heard.pop("listener").astype(str)
    each = pc.compare(pc.load("allen_miller_exp1"), heard, observers=["ideal"]).each("Kennung")
    across = heard.rename(columns={"Kennung": "subj"}).pivot_table(["count"], "place", "subj")
    headers = ["RecipientEmail", "RecipientLastName", "SESSION_ID", "assignmentId"]
    for table in (each, across, pd.DataFrame("secret", [0], headers)):
        file, _ = pc.export(table, tmp_path / "a.csv", overwrite=True)
        assert "secret" not in file.read_text("utf-8")
    file, _ = pc.export(across["count"], tmp_path / "b.csv")
    assert list(pd.read_csv(file))[:3] == ["place", "1", "2"]


def test_infinite_settings_are_valid_json(path):
    table = pd.DataFrame({"x": [1]})
    table.attrs["settings"] = {"vary": {"sharpness": (1, np.float64("inf"))}}
    pc.export(table, path)
    assert settings(read(path, "settings"))["vary"] == {"sharpness": [1, "inf"]}


def test_a_comparison_gives_no_listener_away(tmp_path):
    said = pc.load("allen_miller_exp1").assign(talker=lambda t: "secret" + t["talker"].astype(str))
    heard = pc.load("clapp_groups")
    for i, (_, own) in enumerate(heard.drop(columns="listener").groupby(heard["listener"])):
        swapped = own["response"].map({"voiced": "voiceless", "voiceless": "voiced"})
        own.assign(response=own["response"] if i else swapped).to_csv(tmp_path / f"secret{i}.txt")
    result = pc.compare(said, tmp_path / "*.txt", observers=["ideal"], resamples=100)
    assert any("listener 'secret0'" in note for note in result.notes)
    assert result.separately["unit"].str.startswith("secret").all()
    for file in pc.export(result, path := tmp_path / "a.csv"):
        assert "secret" not in file.read_text("utf-8")
    (doubted,) = (
        read(path, "listeners").dropna(subset="note").groupby("listener").size().nlargest(1).index
    )
    assert read(path, "notes")["note"].str.contains(f"listener '{doubted}'").any()
