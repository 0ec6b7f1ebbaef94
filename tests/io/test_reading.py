"""Files as people save them read like clean ones, or stop with a message that finds the cause."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import phoncat as pc
from phoncat.io import LIMITS

CLEAN = "category,place,vot\nvoiced,labial,-80.5\nvoiced,velar,21\nvoiceless,velar,70.25\n"
TOKENS = pd.DataFrame(
    {
        "category": ["voiced", "voiced", "voiceless"],
        "place": ["labial", "velar", "velar"],
        "vot": [-80.5, 21, 70.25],
    }
)


def rows(table, *columns):
    return table[list(columns)].to_numpy().tolist()


FORMS = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "comma in a header": CLEAN.replace(",", ";").replace("vot", "VOT (ms);a, b"),
    "wrapped headers": CLEAN.replace("category", '"\ncategory"').replace("vot", '"VOT\n(ms)"'),
    "wrapped header after a blank one": ',"\ncategory",place,vot\n'
    + CLEAN.partition("\n")[2].replace("voice", ",voice"),
    "title of headers": "category place vot f0 talker\n" + CLEAN,
    "title": "VOT by place, and by category\n\n" + CLEAN,
    "padded title": "Experiment 1,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("21\n", "21\n\n,,\n  \n") + "\n\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "capitals": CLEAN.upper(),
    "mixed case": CLEAN.replace("voiced,velar", "Voiced,VELAR"),
    "full stop": CLEAN.replace("voiced,labial", "voiced.,labial"),
    "minus sign": CLEAN.replace("-", "−"),
    "full width": CLEAN.replace("21", "２１").replace("labial", "ｌａｂｉａｌ"),
    "trailing commas": CLEAN.replace("\n", ",\n").replace("vot,", "vot"),
    "row names": '"","category","place","vot"\n"1","voiced","labial",-80.5\n'
    '"2","voiced","velar",21\n"3","voiceless","velar",70.25',
    "seconds": "category,place,VOT [s]\nvoiced,labial,-.0805\nvoiced,velar,2.1e-2\n"
    "voiceless,velar,0.07025\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_reads_alike(saved, form, encoding):
    table = pc.read_production(saved(FORMS[form], encoding))
    assert_frame_equal(table[list(TOKENS)], TOKENS)
    assert_frame_equal(pc.read_production(table), table)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("utf-8", ["pʰ", "t͈", "é"]),
        ("utf-16", ["평음", "격음", "ɡ"]),
        ("cp1252", ["voisé", "tür", "pâte"]),
        ("cp949", ["예사소리", "된소리", "거센소리"]),
        ("cp1251", ["звонкий", "глухой"]),
    ],
)
def test_labels_in_any_script(saved, encoding, labels):
    text = "category,vot\n" + "".join(f"{label},1\n" for label in labels)
    assert pc.read_production(saved(text, encoding))["category"].tolist() == labels


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("cp949", ["평음", "격음"]), ("cp949", ["ㅂ", "ㅃ"]), ("cp932", ["有声", "無声"])],
)
def test_a_doubtful_code_page_is_asked_for(saved, encoding, labels):
    rows = "{},labial,10.5\n{},labial,80.5\n".format(*labels)
    path = saved("category,place,vot\n" + rows * 50, encoding)
    with pytest.raises(ValueError, match=r"data\.csv.*encoding="):
        pc.read_production(path)
    assert set(pc.read_production(path, encoding=encoding)["category"]) == set(labels)


def test_an_accent_late_in_a_long_file(saved):
    path = saved("category,vot\n" + "voiced,1\n" * 40_000 + "voisé,2\n", "cp1252")
    assert pc.read_production(path)["category"].iloc[-1] == "voisé"


@settings(max_examples=60)
@given(
    st.lists(st.floats(-300, 300).map(lambda x: round(x, 3)), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.text("aʰ바é ,;'\"=", min_size=1, max_size=6).map(lambda word: f"x{word}x"),
)
def test_what_is_written_is_read(tmp_path_factory, values, delimiter, mark, word):
    text = io.StringIO()
    body = [["voiced", word, str(x).replace(".", mark)] for x in values]
    csv.writer(text, delimiter=delimiter).writerows([["category", "word", "vot"], *body])
    path = tmp_path_factory.mktemp("random") / "data.txt"
    path.write_bytes(text.getvalue().encode())
    assert rows(pc.read_production(path, outliers="keep"), "word", "vot") == [
        [" ".join(word.split()), x] for x in values
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Title\n\n" + CLEAN.replace("21", "creak"),
            "column 'vot', row 5: 'creak' is not a number",
        ),
        ("Category,VOT (ms)\n\na,1\na,x\n", r"column 'VOT \(ms\)', row 4: 'x'.*missing="),
        (CLEAN.replace("21", "inf"), "row 3: 'inf' is not finite"),
        (CLEAN.replace("21", "-700"), "row 3: '-700' is impossible.*outliers="),
        (CLEAN.replace("21", "21,5"), "row 3: the cells do not line up"),
        ("Title\n" + CLEAN.replace("21", "21,5,6"), "row 4: the cells do not line up"),
        (CLEAN.replace("80.5", "80,5,6"), "row 2: the cells do not line up"),
        ("Title\n" + CLEAN.replace("velar,21", '"velar,21'), "row 4: the cells do not line up"),
        (CLEAN.replace("velar", '"velar'), "row 3: the cells do not line up"),
        ("category,vot (s),vot (ms)\na,1,2\n", "two columns for 'vot'"),
        ("kind,vot\na,1\n", "no column 'category'.*'kind'.*columns="),
        ("category;closure\na;1.234\na;987\n", "row 2: '1.234' may be a decimal or thousands"),
        ("category,vot\na,1\n,2\n,3\nb,4\n,5\n", "'category', row 3: a blank seems to stand for"),
        ("stop,vot\nb,1\nf,2\n", "column 'stop', row 3: 'f' is none of b d g p t k"),
        ("category,vot\np,1\nP,2\nph,3\n", "row 3: 'P' may or may not be the same as 'p'"),
        ('"My\ntitle"\ncategory,vot\n"a\nb",1\na,x\n', "row 4: 'x'"),
        ("category,vot\n", "no rows"),
        ("\n\n", "is empty"),
    ],
)
def test_messages_name_the_file_column_row_and_value(saved, text, message):
    with pytest.raises(ValueError, match=rf"data\.csv.*{message}"):
        pc.read_production(saved(text))


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1.234", "987"], ",", [1234, 987]),
        (["1.234", "987"], ".", [1.234, 987]),
        (["1,234", "0,5"], None, [1.234, 0.5]),
        (["1.234,5", "1 234,5", "1,234.5"], None, [1234.5] * 3),
    ],
)
def test_thousands(saved, cells, decimal, expected):
    path = saved("category;F2\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert pc.read_production(path, decimal=decimal)["F2"].tolist() == expected


def test_missing_values(saved):
    path = saved(
        "category,vot,f0\na,--undefined--,0\na,NA,200\na,,210\na,-999,creak\nNA,0,220\na,0,190\n"
    )
    table = pc.read_production(path, missing=[-999, "Creak"])
    np.testing.assert_array_equal(table["vot"], [np.nan] * 4 + [0])
    np.testing.assert_array_equal(table["f0"], [np.nan, 200, 210, np.nan, 190])
    assert "Production: dropped 1 of 6 rows with no category." in table.attrs["notes"]


def test_zero_semitones_is_a_pitch_even_if_the_column_was_once_in_hertz():
    table = pc.read_production(pd.DataFrame({"category": "a", "f0 (Hz)": [100, 200, 400]}))
    table["f0"] = 12 * np.log2(table["f0"] / 200)
    assert pc.read_production(table)["f0"].tolist() == [-12, 0, 12]


def test_own_headers_and_labels_leave_the_frame_alone():
    theirs = pd.DataFrame(
        {"Voice": ["+", "-"], "Lag": [0.01, 0.06], "vot": [1, 2], "Notes": [None, "x"]}
    )
    before = theirs.copy()
    table = pc.read_production(
        theirs,
        {"category": "voice", "vot": "LAG"},
        labels={"category": {"+": "voiced", "-": "voiceless"}},
        units={"vot": "s"},
    )
    assert rows(table, "category", "vot") == [["voiced", 10], ["voiceless", 60]]
    assert list(table) == ["category", "vot", "vot (unused)", "Notes"]
    assert_frame_equal(theirs, before)
    assert not theirs.attrs


def test_columns_that_we_do_not_know_keep_their_types():
    theirs = TOKENS.assign(age=pd.Categorical(["old", "young", "old"], ["young", "old"]), subj=3)
    assert_frame_equal(pc.read_production(theirs), theirs)


def test_a_unit_must_agree_with_the_header():
    with pytest.raises(ValueError, match=r"cannot be in 's'\. It is in ms"):
        pc.read_production(TOKENS.rename(columns={"vot": "vot_ms"}), units={"vot": "s"})


def test_summaries_and_histograms_in_seconds(saved):
    summary = saved("category;N;Mean VOT (s);SD VOT (s)\na;1.200;0,06;0,015\n")
    assert rows(pc.gaussians(summary), "n", "mean") == [[1200, 60]]
    assert pc.read_production(summary)["vot_sd"].tolist() == [15]
    bars = pc.read_production(saved("category,left,right,height\na,0,.005,3\n"), units={"vot": "s"})
    assert rows(bars, "left", "right", "height") == [[0, 5, 3]]


def test_stops_give_voicing_and_place():
    for column in ("stop", "category"):
        table = pc.read_production(pd.DataFrame({column: ["B", "b", "/t/", "[ɡ]"], "vot": 1}))
        assert table["category"].tolist() == ["voiced", "voiced", "voiceless", "voiced"]
        assert table["place"].tolist() == ["labial", "labial", "alveolar", "velar"]


@pytest.mark.parametrize("labels", [["b", "p", "ph"], ["b", "d", "g"], ["p", "pp", "ph"]])
def test_other_letters_stay_categories(labels):
    table = pc.read_production(pd.DataFrame({"category": labels, "vot": 1}))
    assert table["category"].tolist() == labels


def test_dr_vot(saved):
    text = "filename, type, duration(msec),stop\n1.wav,POS_VOT,23,p\n2.wav,NEG_VOT,60,b\n"
    table = pc.read_production(saved(text), {"vot": "duration(msec)"})
    assert table["vot"].tolist() == pc.read_production(table)["vot"].tolist() == [23, -60]
    with pytest.raises(ValueError, match="'type', row 4: 'both' is neither"):
        pc.read_production(saved(text + "3.wav,both,5,b\n"), {"vot": "duration"})


def test_a_workbook_with_a_title_notes_and_merged_labels(workbook):
    data = [["Tokens"], [], [None, "Category", "Place", "VOT"], [None, "voiced", "labial", "−80,5"]]
    data += [[None, None, "velar", 21], [], [None, "voiceless", "velar", 70.25]]
    path = workbook(notes=[["Measured in Praat"]], data=data, merge="B4:B5")
    assert_frame_equal(pc.read_production(path), TOKENS)


def test_a_workbook_of_several_tables_needs_a_choice(workbook):
    path = workbook(one=[["category", "vot"], ["a", 1]], two=[[], ["category", "vot"], ["a", "x"]])
    with pytest.raises(ValueError, match=r"\['one', 'two'\] with sheet="):
        pc.read_production(path)
    assert pc.read_production(path, sheet="one")["vot"].tolist() == [1]
    with pytest.raises(ValueError, match=r"data\.xlsx, column 'vot', row 3: 'x'"):
        pc.read_production(path, sheet="two")


def test_text_under_a_workbooks_name(saved):
    with pytest.raises(ValueError, match="is no workbook"):
        pc.read_production(saved(CLEAN, name="data.xlsx"))


def test_size_limits(saved, workbook, monkeypatch):
    path = saved(CLEAN)
    with path.open("r+b") as file:
        file.truncate(LIMITS["bytes"] + 1)
    with pytest.raises(ValueError, match="limit is 500,000,000"):
        pc.read_production(path)
    path = workbook(data=[["category", "vot"]] + [["a", 1]] * 2000)
    monkeypatch.setitem(LIMITS, "bytes", 2 * path.stat().st_size)
    with pytest.raises(ValueError, match="bytes unpacked"):
        pc.read_production(path)
    monkeypatch.setitem(LIMITS, "rows", 2)
    for source in (saved(CLEAN), TOKENS):
        with pytest.raises(ValueError, match="3 rows, and the limit is 2"):
            pc.read_production(source)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("vot,response\n10,voiced\n10,Voiced\n10,voiced\n10,voiceless\n10,\n", {}),
        ("vot,response\n10,b\n10,b\n10,B\n10,p\n", {}),
        ("vot,response\n10,0\n10,0\n10,0.0\n10,1\n", {"one_means": "Voiceless"}),
        ("vot,response\n10,TRUE\n10,TRUE\n10,TRUE\n10,FALSE\n", {"one_means": "voiced"}),
        ("vot,response\n10,1\n10,1\n10,1\n10,2\n", {"labels": {"response": {1: "b", 2: "p"}}}),
        ("vot,response,count\n10,voiced,3\n10,voiceless,1\n", {}),
        ("vot,response,n\n10,voiced,3\n10,voiceless,1\n", {"columns": {"count": "n"}}),
        ("vot,count,total\n10,1,4\n10,,4\n", {"one_means": "voiceless"}),
        ("vot,k,N\n10,3,4\n", {"one_means": "voiced", "columns": {"count": "k"}}),
        ("vot,response,count,total\n10,voiced,3,4\n", {}),
        ("vot,proportion,n\n10,0.25,4\n", {"one_means": "voiceless"}),
        ("vot,percent,total\n10,25,4\n", {"one_means": "voiceless"}),
        ("vot,proportion,total\n10,25%,4\n", {"one_means": "voiceless"}),
        ("vot,Voiced,Voiceless\n10,3,\n10,0,1\n", {}),
        ("vot,voiced,voiceless,p\n10,3,1,0.25\n", {}),
        ("vot,b,p\n10,3,1\n", {}),
        ("vot,/b/,/p/\n10,3,1\n", {"counts": ["/b/", "/p/"]}),
    ],
)
def test_every_form_of_response_gives_the_same_counts(saved, text, options):
    table = pc.read_responses(saved(text), **options)
    assert table.groupby("response")["count"].sum().to_dict() == {"voiced": 3, "voiceless": 1}
    assert not table.attrs.get("proportions")
    assert_frame_equal(pc.read_responses(table), table)
    theirs = pd.read_csv(saved(text)).rename(lambda _: "the same index")
    assert_frame_equal(pc.read_responses(theirs, **options), table)


@pytest.mark.parametrize(
    "text",
    [
        "vot,response,proportion\n10,voiceless,0.25\n",
        "vot,response,proportion\n10,voiceless,0.25\n10,voiced,0.75\n",
        "vot,voiceless,voiced\n10,0.25,0.75\n",
        "vot,voiceless (%),voiced (%)\n10,25,75\n",
    ],
)
def test_proportions_are_marked(saved, text):
    table = pc.read_responses(pc.read_responses(saved(text)))
    assert rows(table, "response", "count") == [["voiceless", 0.25], ["voiced", 0.75]]
    assert table.attrs["proportions"]


@pytest.mark.parametrize(
    ("text", "one_means", "message"),
    [
        ("vot,response\n10,0\n20,1\n", None, "'response' does not say.*one_means="),
        ("vot,proportion\n10,0.5\n", None, "'proportion' does not say.*one_means="),
        ("vot,response\n10,1\n20,2\n", "voiced", "row 3: '2' is neither 0 nor 1"),
        ("vot,proportion\n10,45\n", "voiced", "row 2: '45' is too large.*percent"),
        ("vot,count,total\n10,5,4\n", "voiced", "row 2: '5' is more than the row's total"),
        ("vot,count\n10,5\n", "voiced", "no column 'total'"),
        ("vot,response,count\n10,a,-1\n", None, "row 2: '-1' is negative"),
        ("vot,response,n\n10,a,1\n10,c,3\n", None, "'n' may count each response"),
        ("vot,answer\n10,a\n", None, "no column 'response'"),
    ],
)
def test_ambiguous_responses(saved, text, one_means, message):
    with pytest.raises(ValueError, match=rf"data\.csv.*{message}"):
        pc.read_responses(saved(text), one_means=one_means)
