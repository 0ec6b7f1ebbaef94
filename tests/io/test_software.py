"""What experiment software and spreadsheets save, and who the people in it are."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

import phoncat as pc
from phoncat.io.pairing import pair, prepare_production
from tests.perception.worlds import World

SAID = pd.DataFrame({"category": ["voiced", "voiceless"] * 2, "vot": [10, 60, 20, 70.0]})
SAID["place"] = "labial"
HEARD = pd.DataFrame({"place": "labial", "vot": [10, 60] * 4, "response": ["b", "p"] * 4})
WHO = np.repeat(["x", "y"], 4)
KEYS = {"response": {"f": "voiced", "j": "voiceless"}}


def listeners(responses):
    return pair(SAID, responses, ["vot"], "place")[1].get("listener", pd.Series()).tolist()


@pytest.mark.parametrize(
    "header",
    [
        *["subj", "Subject", "subject_nr", "SubjectID", "participant", "ppt", "Listener ID"],
        *["PROLIFIC_PID", "Participant Private ID", "workerId", "run_id"],
        *["Versuchsperson", "sujet", "rater", "Teilnehmer", "proefpersoon", "被试", "Hörer"],
        *["id_participant", "subject_idx", "part_id"],
        "MD5 hash of participant's IP address",
    ],
)
def test_the_usual_headers_for_a_listener(header):
    assert listeners(HEARD.assign(**{header: WHO})) == list(WHO)


@pytest.mark.parametrize("header", ["speaker", "id", "listeners", "Participant Status", "pp"])
def test_other_headers_are_no_listener(header):
    assert listeners(HEARD.assign(**{header: WHO})) == []


@pytest.mark.parametrize("header", ["ID", "sid", "ResponseId"])
def test_a_bare_id_is_a_listener_only_if_each_heard_several_places(header):
    said = pd.concat([SAID, SAID.assign(place="velar")])
    heard = pd.concat([HEARD, HEARD.assign(place="velar")])
    for ids, taken in ([*WHO] * 2, True), (range(16), False), (heard["place"], False):
        assert (
            "listener" in pair(said, heard.assign(**{header: ids}), ["vot"], "place")[1]
        ) == taken


def test_a_speaker_is_the_talker():
    table = prepare_production(SAID.assign(Speaker=[1, 1, 2, 2], Subject=7), ["vot"], [])
    assert table["talker"].tolist() == ["1", "1", "2", "2"]


def test_several_columns_must_agree_who_is_who():
    others = {"Participant Public ID": "BLINDED", "Participant External ID": None}
    table = HEARD.assign(**others, PROLIFIC_PID=[None, *"aaabbbb"], subject=WHO)
    assert listeners(table) == list(WHO)
    with pytest.raises(ValueError, match=r"\['subject', 'PROLIFIC_PID'\].*differently.*columns="):
        listeners(table.assign(subject=["x", "y"] * 4))
    chosen = pc.read_responses(table.assign(subject=["x", "y"] * 4), {"listener": "subject"})
    assert listeners(chosen) == ["x", "y"] * 4


def test_jspsych(saved):
    # JSON2CSV quotes every cell, writes null as null, and leaves a trial's absent keys blank.
    rows = [
        ["trial_type", "rt", "response", "place", "vot"],
        ["survey-text", "900", '{""age"":""20""}', "", ""],
        ["html-keyboard-response", "null", "null", "", ""],
        ["<p>One, two,\nthree, four,\nfive, six</p>", "700", "j", "", ""],
        ["audio-keyboard-response", "755", "j", "labial", "40"],
        ["audio-keyboard-response", "null", "null", "labial", "30"],
        ["audio-keyboard-response", "610", "f", "labial", "10"],
    ]
    text = "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)
    table = pc.read_responses(saved(text), labels=KEYS)
    assert table[["rt", "response"]].to_numpy().tolist() == [[755, "voiceless"], [610, "voiced"]]
    assert table.attrs["notes"] == [
        "Responses: dropped 3 of 6 rows that are no trials.",
        "Responses: dropped 1 of 3 rows with no response.",
    ]


def test_psychopy(saved):
    text = "place,vot,key_resp.keys,participant,\n,,,7,\nlabial,10,f,7,\nlabial,30,None,7,\n"
    table = pc.read_responses(saved(text, "utf-8-sig"), {"response": "key_resp.keys"}, labels=KEYS)
    assert table["response"].tolist() == ["voiced"]


def test_praats_mark_of_an_empty_cell(saved):
    path = saved("category\tvot\nvoiced\t9\n?\t40\nvoiced\t?\n")
    assert pc.read_production(path)["category"].tolist() == ["voiced"] * 2
    glottal = pc.read_production(path, labels={"category": {"?": "ʔ"}})
    assert glottal["category"].tolist() == ["voiced", "ʔ", "voiced"]


@pytest.fixture
def folder(saved, tmp_path):
    saved("place,vot,response\nlabial,10,b\nlabial,60,b\n", name="anna.csv")
    saved("Title\nResponse;Place;VOT;rt\np;labial;60,0;500\n", "utf-16", name="ben.csv")
    return tmp_path


def test_each_file_is_a_listener(folder):
    table = pc.read_responses(folder / "*.csv")
    assert table["listener"].tolist() == ["anna", "anna", "ben"]
    assert table["response"].tolist() == ["voiced", "voiced", "voiceless"]
    again = [folder / "anna.csv", str(folder / "ben.csv"), folder / "." / "ben.csv"]
    assert_frame_equal(pc.read_responses(again), table)
    assert not any("anna" in note or "ben" in note for note in table.attrs["notes"])


def test_files_of_one_name_in_several_folders(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        HEARD.to_csv(tmp_path / name / "data.csv", index=False)
    assert pc.read_responses(tmp_path / "*" / "data.csv")["listener"].nunique() == 2
    assert pc.read_responses(tmp_path / "**/*.csv")["listener"].nunique() == 2


def test_files_that_name_their_listeners(tmp_path):
    for session, who in enumerate("xxy"):
        HEARD.assign(subj=who).to_csv(tmp_path / f"{session}.csv", index=False)
    assert listeners(tmp_path / "*.csv") == ["x"] * 16 + ["y"] * 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("place,vot,response\nlabial,x,b\n", r"'vot', row 2 of carl\.csv: 'x'"),
        ("place,vot,key\nlabial,10,b\n", r"carl\.csv has the columns"),
        ("place,vot (s),response\nlabial,0.01,b\n", r"carl\.csv has the columns"),
    ],
)
def test_one_odd_file_among_several(folder, saved, text, message):
    saved(text, name="carl.csv")
    with pytest.raises(ValueError, match=message):
        pc.read_responses(folder / "*.csv")


@pytest.mark.parametrize("pattern", ["*.txt", ""])
def test_a_pattern_that_matches_nothing_or_a_folder(tmp_path, pattern):
    with pytest.raises(FileNotFoundError, match=f"no file .*{tmp_path.name}"):
        pc.read_responses(tmp_path / pattern)


@pytest.mark.parametrize(
    ("name", "advice"), [("a.TextGrid", "Praat"), ("a.rda", "write.csv"), ("a.edat2", "CSV")]
)
def test_other_programs_files_say_what_to_export(saved, name, advice):
    with pytest.raises(ValueError, match=advice):
        pc.read_production(saved("x", name=name))


@pytest.mark.parametrize("row", ["voiced  181", "12 181", "voiced 12"])
def test_a_blank_between_spaces(saved, row):
    text = "category vot f0\nvoiced 10 NA\n\n"
    assert pc.read_production(saved(text))["vot"].tolist() == [10]
    with pytest.raises(ValueError, match="row 4: the cells do not line up"):
        pc.read_production(saved(text + row))


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#N/A"])
def test_error_cells_are_no_counts(workbook, error):
    path = workbook(data=[["vot", "voiced", "voiceless"], [10, 9, 1], [20, error, 4]])
    with pytest.raises(ValueError, match="column 'voiced', row 3: '#"):
        pc.read_responses(path)


@pytest.mark.parametrize("error", ["#WERT!", "#NV", "#N/D", "#ИМЯ?", "Err:502"])
def test_errors_in_other_languages_are_no_labels(saved, error):
    with pytest.raises(ValueError, match=r"row 3: .* is a formula's error"):
        pc.read_production(saved(f"category,vot\n#CV,1\n{error},2\n"))


@pytest.mark.parametrize("mark", ["undefined", "<NA>"])
def test_javascripts_and_rs_marks_of_no_label(saved, mark):
    assert pc.read_production(saved(f"category,vot\na,1\n{mark},2\n"))["vot"].tolist() == [1]


def test_error_cells_are_no_labels_but_may_stand_where_nothing_needs_them(workbook):
    path = workbook(data=[["category", "vot", "ratio"], ["a", 1, "#DIV/0!"], ["#REF!", 2, 1]])
    with pytest.raises(ValueError, match="'category', row 3: '#REF!'"):
        pc.read_production(path)
    assert pc.read_production(path, missing=["#REF!"])["vot"].tolist() == [1]


def test_hidden_sheets_are_not_tables(workbook):
    old, new = ([["category", "vot"], ["a", vot]] for vot in (1, 2))
    path = workbook(old=old, new=new, hidden=["old"])
    assert pc.read_production(path)["vot"].tolist() == [2]
    assert pc.read_production(path, sheet="old")["vot"].tolist() == [1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,214", "3"], [1214, 3]),
        (["12.345", "201"], [12345, 201]),
        (["1'214", "3"], [1214, 3]),
        (["1,214", "2,5"], [1.214, 2.5]),
    ],
)
def test_thousands_among_counts(saved, cells, expected):
    path = saved("vot\tresponse\tcount\n10\tx\t{}\n10\ty\t{}\n".format(*cells))
    assert pc.read_responses(path)["count"].tolist() == expected


def test_thirds_of_a_hundred_are_not_thousands(saved):
    path = saved("vot;voiced;voiceless\n10;100;0\n20;66,667;33,333\n")
    with pytest.raises(ValueError, match="may be a decimal or thousands"):
        pc.read_responses(path)


def test_proportions_under_count(saved):
    table = pc.read_responses(saved("vot,response,count\n10,voiceless,0.25\n20,voiceless,1\n"))
    assert table["count"].tolist() == [0.25, 0.75, 1, 0]
    assert table.attrs["proportions"]


@pytest.mark.parametrize("digits", [0, 1])
def test_per_cent_under_count_gives_what_the_counts_give(digits):
    said, heard, _ = World(gain=0.5).study(0)
    percent = heard.assign(count=(100 * heard["count"] / 6).round(digits))
    np.testing.assert_allclose(pc.fit_gain(said, percent), pc.fit_gain(said, heard), atol=0.005)


def test_counts_said_to_be_per_cent(saved):
    table = pc.read_responses(saved("vot,response,count (%)\n10,b,100\n20,b,67\n20,p,33\n"))
    assert table["count"].tolist() == [1, 0.67, 0.33]
    assert table.attrs["proportions"]


def test_a_guessed_encoding_shows_the_labels_but_no_names(saved):
    path = saved("talker,category,vot\nRenée,voisé,10\nZoé,sourd,60\n", "cp1252")
    (note,) = pc.read_production(path).attrs["notes"]
    assert note.endswith("and read ['voisé'].")
    assert "Ren" not in note
    assert not pc.read_production(path, encoding="cp1252").attrs["notes"]


def test_a_table_keeps_no_trace_of_dropped_columns(tmp_path):
    table = HEARD.assign(listener=np.char.add("secret", WHO), email="secret@example.invalid")
    table.loc[0, "response"] = None
    table.to_csv(tmp_path / "secret.csv", index=False)
    read = pc.read_responses(tmp_path / "secret.csv").drop(columns=["listener", "email"])
    assert b"secret" not in pickle.dumps(read).lower()
    assert pc.read_responses(read).attrs == read.attrs != {"notes": []}


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_with_no_saved_value(tmp_path, engine):
    counts = pd.DataFrame({"place": "labial", "vot": [10, 60], "voiced": [9, 0], "voiceless": 1})
    path = tmp_path / "a.xlsx"
    for column, formula in {"voiceless": "=10-C3", "vot": "=B2+50", "place": "=A2"}.items():
        counts.assign(**{column: [counts[column][0], formula]}).to_excel(path, engine=engine)
        with pytest.raises(ValueError, match=f"'{column}', row 3: '#FORMULA_WITH_NO_SAVED_VALUE"):
            pc.read_responses(path)
    counts.assign(spare="=C2<D2").to_excel(path, engine=engine)
    assert pc.read_responses(path)["count"].tolist() == [9, 1, 0, 1]


def test_a_formula_with_a_saved_value(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["category", "vot"])
        sheet.write(1, 0, "voiced")
        sheet.write_formula(1, 1, "=5+7", value=12)
    assert pc.read_production(path)["vot"].tolist() == [12]


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("end", ["", ",", ",x"])
def test_a_row_that_lacks_a_cell(saved, sep, end):
    lines = ["category,vot,f0" + ",remark" * bool(end), f"voiced,10,180{end}", f"voiced,,181{end}"]
    path = saved("\n".join(lines).replace(",", sep))
    np.testing.assert_array_equal(pc.read_production(path)["vot"], [10, np.nan])
    lines[2] = f"voiced,181{end}"
    with pytest.raises(ValueError, match="row 3: the cells do not line up"):
        pc.read_production(saved("\n".join(lines).replace(",", sep)))


def test_rows_may_stop_short_of_a_rare_remark(saved):
    text = "talker,category,vot,remark\n" + "a,voiced,10\n" * 9 + "a,voiced,12,creak\n\nThe end"
    assert pc.read_production(saved(text))["vot"].tolist() == [10] * 9 + [12]


def test_a_very_long_cell(saved):
    text = f"vot,response,audio\n10,b,\n60,p,{'A' * 200_000}\n"
    assert pc.read_responses(saved(text))["vot"].tolist() == [10, 60]


@pytest.mark.parametrize("sep", " \t")
def test_row_names_as_r_writes_a_table(saved, sep):
    text = '"category" "vot" "f0"\n"1" "voiced" 10 NA\n"2" "voiceless" 60 190\n'
    assert pc.read_production(saved(text.replace(" ", sep)))["vot"].tolist() == [10, 60]
