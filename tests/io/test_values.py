"""Values that cannot belong are named or left out, and real ones pass."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phoncat as pc
from phoncat.io.pairing import pair, prepare_production, prepare_stimuli


@pytest.fixture
def tokens():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"category": ["voiced", "voiceless"] * 60, "place": "labial"})
    return table.assign(vot=rng.normal([18, 66] * 60, [6, 14] * 60), f0=rng.normal(185, 12, 120))


def assert_fits_without(fitted, tokens, cue, rows):
    kept = tokens.drop(index=rows).groupby("category")[cue]
    np.testing.assert_allclose(fitted["mean"], kept.mean())
    np.testing.assert_allclose(fitted["sd"], kept.std(ddof=0))


@pytest.mark.parametrize("code", [0, -1, -999, 9999])
@pytest.mark.parametrize("header", ["f0", "strF0", "Onset pitch", "tone (Hz)", "F1"])
def test_a_trackers_codes_are_missing(tokens, header, code):
    rows = range(0, 120, 5)
    theirs = tokens.assign(f0=tokens["f0"].mask(tokens.index.isin(rows), code))
    fitted = pc.gaussians(theirs.rename(columns={"f0": header}), [header])
    assert_fits_without(fitted, tokens, "f0", rows)
    assert "24 of 120" in fitted.attrs["notes"][0]


@pytest.mark.parametrize("code", [0, -1, -99, -1000])
def test_under_another_header_zero_may_be_real_so_is_asked_about(tokens, code):
    theirs = tokens.assign(voice=tokens["f0"].mask(tokens.index % 4 == 1, code))
    with pytest.raises(ValueError, match=f"'voice', index 1: '{code}' is impossible.*30 such"):
        pc.gaussians(theirs, ["voice"])


ODD = {
    "too long": ("vot", [7], lambda x: 600, "impossible"),
    "lone": ("vot", [7], lambda x: 290, "far beyond"),
    "three together": ("vot", [7, 8, 9], lambda x: 300 + x, "far beyond"),
    "one in seconds": ("vot", [7], lambda x: x / 1000, "seconds"),
    "some in seconds": ("vot", range(7, 19), lambda x: x / 1000, "seconds"),
    "a category in seconds": ("vot", range(7, 120, 2), lambda x: x / 1000, "seconds"),
    "kilohertz": ("f0", [7, 8], lambda x: x / 1000, "another unit"),
    "semitones among hertz": ("f0", range(7, 40), lambda x: 12 * np.log2(x / 100), "another unit"),
    "a slipped decimal point": ("f0", [7], lambda x: x * 10, "far beyond"),
    "two octaves up": ("f0", [7], lambda x: x * 4, "far beyond"),
    "a lab's own code": ("f0", range(7, 120, 3), lambda x: 5000, "far beyond"),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_values_are_named_and_can_be_kept_or_dropped(tokens, tmp_path, case):
    cue, rows, change, message = ODD[case]
    tokens.loc[rows, cue] = change(tokens.loc[rows, cue])
    tokens.to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=f"a.csv, column '{cue}', row 9: .*{message}.*outliers="):
        pc.gaussians(path, [cue])
    for choice, gone in {"keep": [], "drop": rows}.items():
        table = pc.read_production(path, outliers=choice)
        assert_fits_without(
            pc.gaussians(table.query("place == 'labial'"), [cue]), tokens, cue, gone
        )


@pytest.mark.parametrize("rows", [[0], [1], [0, 1, 3], range(60), range(117)])
def test_any_share_of_rows_in_seconds(tokens, rows):
    tokens["vot"] = tokens["vot"].round(1)
    tokens.loc[rows, "vot"] /= 1000
    with pytest.raises(ValueError, match="seconds"):
        pc.gaussians(tokens)


@pytest.mark.parametrize("code", [0, -1, -99])
def test_a_code_among_long_lags(tokens, code):
    tokens.loc[[0, 2], "vot"] = code  # which a voiced stop may really have
    assert pc.gaussians(tokens)["n"].sum() == 120
    tokens.loc[[7, 9], "vot"] = code
    with pytest.raises(ValueError, match=f"index 7: '{code}' is impossible.*2 such"):
        pc.gaussians(tokens)


def test_the_low_third_formant_of_one_rhotic_vowel_passes():
    f3 = [1800, *range(2740, 2960, 20)]
    table = pd.DataFrame({"category": list("abcdefghijkl"), "f3": f3})
    assert prepare_production(table, ["f3"], [])["f3"].tolist() == f3


def test_prevoicing_hides_no_outlier(tokens):
    tokens.loc[0:40:2, "vot"] = np.linspace(-170, -40, 21)
    tokens.loc[7, "vot"] = 420
    with pytest.raises(ValueError, match="index 7: '420' lies far beyond"):
        pc.gaussians(tokens)


def test_a_small_sample_is_screened_too(tokens):
    few = tokens[:10].rename(columns={"f0": "voice"})
    few.loc[3, ["vot", "voice"]] = 480, 0
    for cue in ("vot", "voice"):
        with pytest.raises(ValueError, match=f"'{cue}', index 3"):
            pc.gaussians(few, [cue])


def test_a_code_that_many_rows_share_among_semitones(tokens):
    tokens["f0"] = (12 * np.log2(tokens["f0"] / 185)).mask(tokens.index % 3 == 1, -99)
    with pytest.raises(ValueError, match=r"'-99' lies far beyond.*40 such"):
        pc.gaussians(tokens, ["f0"])


@pytest.mark.parametrize("ratio", [1 / 3, 1 / 2, 2])
def test_one_talkers_creak_and_octave_jumps_pass(tokens, ratio):
    tokens["f0"] = (tokens["f0"] + 185) / 2  # a steady voice
    tokens.loc[[4, 9], "f0"] *= ratio
    assert pc.gaussians(tokens, ["f0"])["n"].sum() == 120


def test_one_talkers_creak_passes_in_semitones(tokens):
    tokens.loc[4, "f0"] /= 2
    tokens["f0"] = 12 * np.log2(tokens["f0"] / 185)
    assert pc.gaussians(tokens, ["f0"])["n"].sum() == 120


def test_a_cue_that_is_not_used_is_not_screened(tokens):
    tokens.loc[3, "f0"] = 2000
    assert pc.gaussians(pc.read_production(tokens))["n"].sum() == 120


def test_real_extremes_pass(tokens):
    tokens.loc[0, "vot"] = -210  # the only prevoiced token
    tokens.loc[[2, 4], "vot"] = 0, -1
    tokens.loc[:3, "f0"] += 200  # the only child
    tokens["talker"] = np.arange(120) // 4
    tokens["semitones"] = (tokens["f0"] / 10 - 18).round().clip(upper=3)
    assert prepare_production(tokens, ["vot", "f0", "semitones"], []).notna().all(axis=None)


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(5, 300), st.floats(0, 0.5), st.floats(0.1, 0.4))
def test_prevoicing_and_long_tails_pass(seed, n, prevoiced, skew):
    rng = np.random.default_rng(seed)
    voiced = np.where(rng.random(n) < prevoiced, rng.normal(-90, 35, n), rng.gamma(3, 5, n))
    vot = [*voiced.round(1), *rng.lognormal(np.log(65), skew, n).round(1)]
    table = pd.DataFrame({"category": ["voiced"] * n + ["voiceless"] * n, "vot": vot})
    assert pc.read_production(table)["vot"].tolist() == vot


@pytest.mark.parametrize("vot", [-0.0008, 0.012, 0.05])
def test_a_short_lag_may_fall_next_to_zero(tokens, vot):
    tokens["vot"] -= 6
    tokens.loc[0, "vot"] = vot
    assert pc.read_production(tokens)["vot"][0] == vot


def test_a_token_that_lacks_one_cue_counts_for_the_others(tokens):
    tokens.loc[:9, "f0"] = tokens.loc[9:11, "vot"] = np.nan
    table = prepare_production(tokens, ["vot", "f0"], [])
    assert (len(table), table["vot"].count(), table["f0"].count()) == (119, 117, 110)
    assert "9 of 119 tokens have no f0" in table.attrs["notes"][-1]


def heard(steps):
    vot = np.repeat(steps, 4)
    response = np.where(vot > np.median(vot), "voiceless", "voiced")
    return pd.DataFrame({"place": "labial", "vot": vot, "response": response})


@pytest.mark.parametrize(
    "steps", [[1, 2, 3, 4, 6, 7, 8, 9], range(7), [1, 3, 5, 7, 9], range(-4, 5), range(1, 31)]
)
def test_step_numbers_are_no_vots(tokens, steps):
    with pytest.raises(ValueError, match="like step numbers"):
        pair(tokens, heard(steps), ["vot"], "place")


@pytest.mark.parametrize(
    "steps", [range(0, 25, 5), range(20, 36), range(0, 61, 2), [0.1, 9.8, 20.3, 31, 40, 61]]
)
def test_fine_or_short_continua_are(tokens, steps):
    assert pair(tokens, heard(steps), ["vot"], "place")[1]["vot"].unique().tolist() == list(steps)


def test_one_listener_in_seconds():
    with pytest.raises(ValueError, match=r"index 24: '0\.01'.*seconds"):
        pc.read_responses(heard([*range(10, 70, 10), *np.arange(1, 7) / 100]))


def test_autovot(saved):
    # As auto_vot_decode.py writes it: a confidence of 0 is a failure, and a minus is prevoicing.
    rows = ["0.062,310.5", "0.015,neg 0", "0.02,-131.9", "0.015,-0", "0.09,neg 88.1"]
    path = saved("wav_file,time,vot,confidence,stop\n" + "".join(f"a,1,{r},b\n" for r in rows))
    table = pc.read_production(path, units={"vot": "s"})
    for read in (table, pc.read_production(table)):
        np.testing.assert_array_equal(read["vot"], [62, np.nan, 20, np.nan, -90])
        assert sum("prevoicing in 1 of 5" in note for note in read.attrs["notes"]) == 1
    with pytest.raises(ValueError, match=r"look like seconds.*units="):
        pc.gaussians(path)


@pytest.mark.parametrize("word", ["Total", "Gesamt", "합계"])
@pytest.mark.parametrize("column", ["talker", "place"])
def test_totals_of_a_summary(column, word):
    table = pd.DataFrame({column: ["a", "b", "c", word], "n": [10, 20, 10, 40], "category": "x"})
    table = table.assign(vot_mean=[10, 20, 35, 21], vot_sd=5)
    with pytest.raises(ValueError, match=f"'{column}', index 3: .* sum up"):
        pc.gaussians(table)
    assert pc.gaussians(table[:3])["n"].tolist() == [40]  # b has half the tokens, but its own mean


WIDE = "listener,place,vot,voiced,voiceless\n" + "".join(
    f"{listener},labial,{vot},{9 - vot // 10},{vot // 10}\n"
    for listener in "ab"
    for vot in (10, 70)
)


@pytest.mark.parametrize(
    "totals",
    [
        *["Summe,,,20,16", ",итого,,20,16", "a,,,10,8\nb,,,10,8\n,,,20,16"],
        *["a,labial,,10,8", "Moyenne,,,4.5,3.5"],  # one subtotal, and means
    ],
)
def test_totals_of_responses_are_dropped(saved, totals):
    table = pc.read_responses(saved(WIDE + totals))
    assert table["count"].sum() == 36
    assert "dropped" in table.attrs["notes"][0]


@pytest.mark.parametrize("header", ["listener", "Gruppe"])
def test_totals_for_each_stimulus(saved, header):
    text = WIDE.replace("listener", header) + "tous,labial,10,16,2\ntous,labial,70,4,14"
    with pytest.raises(ValueError, match=f"'{header}', row 6: 'tous' seems to sum up"):
        pc.read_responses(saved(text))


@pytest.mark.parametrize("word", ["summe", "合計"])
def test_totals_as_a_response(saved, word):
    text = "vot,response,count\n10,a,9\n10,c,1\n40,a,2\n40,c,7\n"
    with pytest.raises(ValueError, match=f"'response', row 6: '{word}' seems to sum up"):
        pc.read_responses(saved(f"{text}10,{word},10\n40,{word},9"))


def test_a_response_may_take_half_of_the_trials(saved):
    text = "vot,b,p,ph\n-50,10,0,0\n0,0,10,0\n20,0,10,0\n70,0,0,10\n"
    assert pc.read_responses(saved(text), counts=["b", "p", "ph"])["count"].sum() == 40


def test_totals_as_a_category():
    table = pd.DataFrame({"category": ["a", "b", "Gesamt"], "n": [10, 30, 40], "vot_sd": 5})
    with pytest.raises(ValueError, match="'category', index 2: 'gesamt' seems to sum up"):
        pc.gaussians(table.assign(vot_mean=[10, 70, 55]))


def test_counts_for_a_continuum_of_another_cue_are_no_totals(saved):
    table = pc.read_responses(saved("vot,f0,voiced,voiceless\n10,,9,1\n,200,4,6\n"))
    assert table["count"].sum() == 20


def test_correlations_come_in_the_order_of_the_cues():
    table = pd.DataFrame({"category": "a", "n": 9, "F0_VOT_r": ["0,3", None]})
    table = table.assign(vot_mean=20, vot_sd=2, f0_mean=1, f0_sd=2)
    np.testing.assert_array_equal(
        prepare_production(table, ["vot", "f0"], [])["vot_f0_r"], [0.3, np.nan]
    )
    with pytest.raises(ValueError, match="'3' is no correlation"):
        prepare_production(table.assign(F0_VOT_r=3), ["vot", "f0"], [])


def test_stimuli_keep_every_row():
    stimuli = pd.DataFrame({"Place": ["Velar", "labial", "velar"], "VOT (s)": [0.02, 0.01, 0.02]})
    table = prepare_stimuli(stimuli, ["vot"], ["place"])
    assert table.to_numpy().tolist() == [["velar", 20], ["labial", 10], ["velar", 20]]
    with pytest.raises(ValueError, match="index 1: a blank is missing"):
        prepare_stimuli(stimuli.assign(Place=["velar", None, "velar"]), ["vot"], ["place"])
