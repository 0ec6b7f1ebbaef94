"""Two tables that disagree never yield a score."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import phoncat as pc
from phoncat.io.pairing import pair, prepare_production


@pytest.fixture
def said():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"category": ["voiced", "voiceless"] * 40, "place": ["labial"] * 40 + ["velar"] * 40}
    )
    return table.assign(vot=rng.normal([15, 65] * 40, 8).round(1), f0=rng.normal(0, 2, 80))


@pytest.fixture
def heard():
    steps = [(p, x, x % 20 / 5 - 1) for p in ("labial", "velar") for x in (10, 20, 30, 40, 50)]
    table = pd.DataFrame(steps * 6, columns=["place", "vot", "f0"])
    voiceless = table["vot"] > np.repeat([15, 25, 25, 35, 35, 45], 10)
    return table.assign(response=np.where(voiceless, "voiceless", "voiced"))


def scores(said, heard, **options):
    return pc.compare(said, heard, observers=["ideal"], **options).scores


def test_messy_files_score_as_clean_tables(said, heard, tmp_path):
    stop = {"voicedlabial": "b", "voicelesslabial": "P", "voicedvelar": "g", "voicelessvelar": "k"}
    theirs = pd.DataFrame({"Stop": (said["category"] + said["place"]).map(stop)})
    theirs["VOT (s)"] = said["vot"] / 1000
    theirs.loc[80] = ["b", None]
    theirs.to_csv(
        tmp_path / "a.txt", sep=";", decimal=",", encoding="utf-16", na_rep="--undefined--"
    )
    coded = heard.assign(place=heard["place"].str.title(), response=heard["response"] == "voiced")
    coded.to_excel(tmp_path / "b.xlsx", startrow=2, index=False)
    result = pc.compare(
        tmp_path / "a.txt",
        pc.read_responses(tmp_path / "b.xlsx", one_means="b"),
        observers=["ideal"],
    )
    assert_frame_equal(result.scores, scores(said, heard))
    assert "Production: dropped 1 of 81 rows with no vot." in result.notes
    assert "Production: converted vot from seconds to ms." in result.notes


def test_own_cue_and_feature_in_any_case(said, heard):
    a = said.rename(columns={"place": "Front Vowel", "vot": "Burst (s)"})
    a["Burst (s)"] /= 1000
    b = heard.rename(columns={"place": "front_vowel", "vot": "BURST"})
    b["front_vowel"] = b["front_vowel"].str.upper()
    theirs = scores(a, b, cues=["Burst"], feature="Front vowel")
    np.testing.assert_allclose(theirs["cross_entropy"], scores(said, heard)["cross_entropy"])


def test_subjects_are_listeners(said, heard):
    people = np.arange(60) // 20
    assert_frame_equal(
        scores(said, heard.assign(Subject=people)), scores(said, heard.assign(listener=people))
    )


def test_the_header_asked_for_wins(said):
    both = said.assign(f0_hz=200 + said["f0"])
    for cue in ("f0", "f0_hz"):
        assert prepare_production(both, [cue], [])[cue].tolist() == both[cue].tolist()


def test_a_stray_label_is_traced_to_its_row_or_index(said, heard, tmp_path):
    heard.loc[7, "response"] = "timeout"
    heard.rename(columns={"response": "Key"}).to_csv(tmp_path / "b.csv", index=False)
    table = pc.read_responses(tmp_path / "b.csv", {"response": "Key"})
    heard.to_csv(tmp_path / "c.csv", index=False)
    with pytest.raises(ValueError, match=r"c\.csv, column 'response', row 9: 'timeout' is no cat"):
        pair(said, tmp_path / "c.csv", ["vot"], "place")
    with pytest.raises(ValueError, match="column 'response', index 7: 'timeout' is no category"):
        pair(said, table, ["vot"], "place")
    table = pc.read_responses(tmp_path / "b.csv", {"response": "Key"}, missing=["timeout"])
    assert pair(said, table, ["vot"], "place")[2] == [
        "Responses: dropped 1 of 60 rows with no response."
    ]


def test_a_stray_word_in_a_cue_of_ones_own(said, tmp_path):
    said.assign(cog=[*range(79), "hiss"]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=r"a\.csv, column 'cog', row 81: 'hiss' is not a number"):
        pc.gaussians(tmp_path / "a.csv", ["cog"])


def changed(table, column, value):
    return table.assign(**{column: [value, *table[column][1:]]})


def counted(heard):
    return heard.groupby(["place", "vot", "response"], as_index=False).size()


BAD_RESPONSES = {
    "no column 'place'": lambda t: t.drop(columns="place"),
    "no column 'vot'": lambda t: t.drop(columns="vot"),
    "'place', index 0: 'dental' has no production": lambda t: changed(t, "place", "dental"),
    "'rate', index 0: 'fast' has no production": lambda t: t.assign(rate="fast"),
    "look like seconds": lambda t: t.assign(vot=t["vot"] / 1000),
    "like step numbers": lambda t: t.assign(vot=t["vot"] / 10),
    "f0 is on different scales": lambda t: t.assign(f0=t["f0"] * 10 + 180),
    "as a table of counts does": lambda t: counted(t).assign(f0=0),
    "'all' seems to sum up": lambda t: t.assign(listener=["all", "a", "b"] * 20),
    "counts one response at most": lambda t: t.assign(response="voiced", count=t["vot"]),
    "'count' is 0 in every row": lambda t: t.assign(count=0),
    "do not add up to 1": lambda t: t[:10].assign(proportion=0.7),
}


@pytest.mark.parametrize("message", BAD_RESPONSES)
def test_bad_responses(said, heard, message):
    with pytest.raises(ValueError, match=message) as error:
        pair(said.assign(rate="slow"), BAD_RESPONSES[message](heard), ["vot", "f0"], "place")
    assert "The responses table" in str(error.value)


def bars(**more):
    return pd.DataFrame({"category": "voiced", "place": "labial", **more})


BAD_PRODUCTION = {
    "no column 'place'": lambda t: t.drop(columns="place"),
    "no column 'vot'": lambda t: t.drop(columns="vot"),
    "'vot' has no value in any row": lambda t: t.assign(vot=np.nan),
    "look like seconds": lambda t: t.assign(vot=t["vot"] / 1000),
    "such as seconds among ms": lambda t: t.assign(vot=t["vot"] / np.where(t.index < 20, 1000, 1)),
    "'voicd' looks like a slip for 'voiced'": lambda t: changed(t, "category", "voicd"),
    "'velr' looks like a slip for 'velar'": lambda t: changed(t, "place", "velr"),
    "'total' seems to sum up": lambda t: bars(
        place=["labial", "velar", "Total"], n=[3, 4, 5], vot_mean=10, vot_sd=1
    ),
    "'Mean' seems to sum up": lambda t: t.assign(talker=["a"] * 78 + ["Mean"] * 2),
    "'talker', index 1: a blank seems to stand": lambda t: t.assign(talker=["a", *[None] * 39] * 2),
    "'height' has no value": lambda t: bars(left=[0], right=5, height=None),
    "'left' has no value in any row that counts": lambda t: bars(left=[0], right=5, height=0),
    "'vot_mean' has no value": lambda t: bars(n=[3], vot_mean=10, vot_sd=None),
    "'I' may or may not": lambda t: t.assign(place=["i", "I"] * 40),
    "as tokens do, but also 'SD'": lambda t: t.assign(SD=5),
    "as tokens do, but also 'count'": lambda t: bars(vot=range(0, 50, 5), count=3),
    "'right', index 0": lambda t: bars(left=[5], right=5, height=1),
    "'height', index 0": lambda t: bars(left=[0], right=5, height=-1),
    "'n', index 0: '2.5'": lambda t: bars(n=[2.5], vot_mean=10, vot_sd=1),
    "'vot_sd', index 0: '-1'": lambda t: bars(n=[3], vot_mean=10, vot_sd=-1),
    "no column 'vot_sd'": lambda t: bars(n=[3], vot_mean=10),
}


@pytest.mark.parametrize("message", BAD_PRODUCTION)
def test_bad_production(said, heard, message):
    with pytest.raises(ValueError, match=f"The production table.*{message}"):
        pair(BAD_PRODUCTION[message](said), heard, ["vot"], "place")


def test_stated_units_must_agree_until_one_table_is_converted(said, heard):
    hertz = said.assign(f0=said["f0"] * 20 + 130).rename(columns={"f0": "f0 (Hz)"})
    heard = heard.assign(f0=heard["f0"] + 84).rename(columns={"f0": "f0 (st)"})
    with pytest.raises(ValueError, match=r"different scales.*Hz.*semitones"):
        pair(hertz, heard, ["f0"], "place")
    hertz = pc.read_production(hertz)
    assert len(pair(hertz.assign(f0=12 * np.log2(hertz["f0"])), heard, ["f0"], "place")[0]) == 80


def test_tokens_may_have_columns_named_like_bars(said, heard):
    crowded = said.assign(left="s", right="a", height=np.arange(80) % 3, n=np.arange(80))
    assert_frame_equal(scores(crowded, heard), scores(said, heard))


def test_yes_or_no_needs_two_categories(said, heard):
    heard = pc.read_responses(heard.assign(response=[0, 1] * 30), one_means="lenis")
    said["category"] = ["lenis", "aspirated"] * 40
    assert pair(said, heard, ["vot"], "place")[1]["response"][:2].tolist() == ["aspirated", "lenis"]
    with pytest.raises(ValueError, match="'not lenis' is no category"):
        pair(changed(said, "category", "fortis"), heard, ["vot"], "place")


def test_a_summary_row_counts_for_the_cues_that_it_has():
    table = bars(n=[1, 3], vot_mean=[10, 20], vot_sd=[None, 0], f0_mean=[None, 1], f0_sd=[None, 2])
    fitted = pc.gaussians(table, ["vot", "f0"]).set_index("cue")
    assert fitted.loc["vot", "sd"] == pytest.approx(np.std([10, 20, 20, 20]))
    assert fitted["n"].to_dict() == {"vot": 4, "f0": 3}


def test_a_code_for_an_sd():
    assert pc.gaussians(bars(n=[4, 4, 4], vot_mean=10, vot_sd=[2, 3, 999]))["n"].tolist() == [8]


def test_a_histogram_has_one_cue():
    with pytest.raises(ValueError, match="describes one cue"):
        prepare_production(bars(left=[0], right=5, height=1), ["vot", "f0"], [])


@pytest.mark.parametrize(
    ("production", "responses", "cues"),
    [
        ("allen_miller_exp1", "steffman", ["vot"]),
        ("allen_miller_exp2", "clapp", ["vot"]),
        ("allen_miller_histograms", "clapp", ["vot"]),
        ("chodroff_wilson_isolated", "clapp", ["vot"]),
        ("chodroff_wilson_connected", "clapp", ["vot"]),
        ("chodroff_wilson_histograms", "clapp", ["vot"]),
        ("jeong_production", "jeong_responses", ["vot", "f0"]),
    ],
)
def test_the_books_tables_pass_whole(production, responses, cues):
    said, heard = pc.load(production), pc.load(responses)
    a, b, _ = pair(said, heard, cues, "place")
    assert len(a) == len(said)
    assert b[cues[-1]].unique().tolist() == heard[cues[-1]].unique().tolist()
