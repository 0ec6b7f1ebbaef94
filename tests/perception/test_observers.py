"""Encodings and observers as values, correlated cues, and predictions for new stimuli."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import phoncat as pc
from phoncat.encodings import AAF, GAIN, VO, Combination, Encoding, Parameter
from tests.perception.worlds import World

TOKENS, HEARD, CUES = World(0.5, talkers=8, listeners=8, correlation=0.7).study(0)


def widened(talkers, width):
    return talkers.apart._replace(variance=width**2 * talkers.apart.variance)


WIDE = Encoding("$wide", widened, {"width": Parameter(0.1, 10, 2)}, {"AAF": {"width": 1}})


def plain_aaf(tokens, stimuli, width=1, noise=0, bias=0):
    """P(voiceless), from full covariance matrices."""
    odds = np.full(len(stimuli), float(bias))
    for (category, place), own in tokens.groupby(["category", "place"])[CUES]:
        covariance = width**2 * own.cov(ddof=0) + np.eye(2) * np.square(noise)
        fit = stats.multivariate_normal(own.mean(), covariance).logpdf(stimuli[CUES])
        odds += (stimuli["place"] == place) * (fit if category == "voiceless" else -fit)
    return special.expit(odds)


def voiceless(table, observer, encoding):
    return table.query(
        "observer == @observer and encoding == @encoding and response == 'voiceless'"
    )


@pytest.fixture(scope="module")
def result():
    return pc.compare(TOKENS, HEARD, CUES, encodings=[WIDE], resamples=100)


def test_the_gaussians_have_full_covariance(result):
    rows = voiceless(result.predictions, "ideal", "AAF")
    np.testing.assert_allclose(rows["predicted"], plain_aaf(TOKENS, rows), rtol=1e-7)


def test_a_summary_with_correlations_gives_what_its_tokens_give(result):
    cells = TOKENS.groupby(["talker", "category", "place"])
    parts = {
        f"{cue}_{name}": (cue, how)
        for cue in CUES
        for name, how in [("mean", "mean"), ("sd", "std")]
    }
    summary = cells.agg(n=("vot", "size"), **parts)
    summary["f0_vot_r"] = cells[CUES].apply(lambda own: own["vot"].corr(own["f0"]))
    same = pc.compare(summary.reset_index(), HEARD, CUES, encodings=WIDE)
    pd.testing.assert_frame_equal(same.scores, result.scores, atol=1e-5)
    pd.testing.assert_series_equal(same.gain, result.gain, atol=1e-4)
    plain = pc.compare(summary.drop(columns="f0_vot_r").reset_index(), HEARD, CUES)
    independent = pc.compare(TOKENS, HEARD, CUES, independent=True)
    pd.testing.assert_frame_equal(plain.scores, independent.scores, atol=1e-5)


def test_a_token_without_one_cue_counts_for_the_other():
    tokens = TOKENS.assign(f0=TOKENS["f0"].mask(TOKENS["vot"] < 10))
    fitted = pc.gaussians(tokens, CUES).set_index(["category", "cue"])
    expected = tokens.groupby("category")[CUES].agg(["count", "mean"]).stack(0)
    np.testing.assert_allclose(fitted.loc[expected.index, ["n", "mean"]], expected)
    assert pc.compare(tokens, HEARD, CUES).verdict == "uses"


def test_two_tokens_give_no_correlation():
    tokens = TOKENS.groupby(["category", "place"]).head(2)
    found, expected = (
        voiceless(pc.compare(tokens, HEARD, CUES, independent=flag).predictions, "ideal", "AAF")
        for flag in (False, True)
    )
    np.testing.assert_allclose(found["predicted"], expected["predicted"])


def test_an_encoding_of_your_own_is_fitted_as_scipy_fits_it(result):
    rows = voiceless(result.predictions, "ideal", "AAF")

    def bits(width):
        return (
            -stats.bernoulli(plain_aaf(TOKENS, rows, width)).logpmf([[1], [0]]).T
            * np.c_[rows["observed"], 1 - rows["observed"]]
            / np.log(2)
        )

    best = optimize.minimize_scalar(lambda width: bits(width).sum(1).mean(), bounds=(1, 10))
    assert result.parameters.loc[("ideal", "$wide"), "width"] == pytest.approx(best.x, rel=1e-3)
    assert result.summary.loc[("ideal", "$wide"), "cross_entropy"] == pytest.approx(best.fun)


def test_an_encoding_of_your_own_is_everywhere(result, tmp_path):
    for table in (result.intervals, result.each("Talker"), result.each("listener")):
        found = set(table.query("encoding == '$wide'")["quantity"])
        assert found == {"difference", "width", "boundary"}
    assert "$wide" in repr(result)
    assert r"\$wide" in [text.get_text() for text in result.plot().legends[0].texts]
    pc.export(result, tmp_path / "a.csv")
    assert "width" in pd.read_csv(tmp_path / "a.parameters.csv")


def test_an_observer_of_your_own_predicts_what_its_parameters_say():
    biased = pc.Observer("biased", ("noise", "bias", "lapse"))
    result = pc.compare(TOKENS, HEARD, CUES, observers=[biased])
    fitted = result.parameters.loc["biased", "AAF"]
    rows = voiceless(result.predictions, "biased", "AAF")
    p = plain_aaf(
        TOKENS, rows, 1, fitted[["vot_noise", "f0_noise"]].to_numpy(), fitted["voiceless_bias"]
    )
    np.testing.assert_allclose(rows["predicted"], p + fitted["lapse"] * (0.5 - p), rtol=1e-7)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.sampled_from([-1, 0, 0.5, 2]))
def test_no_model_fits_worse_than_one_that_it_contains(seed, gain):
    tokens, heard, _ = World(gain, 8, 8, lapse=0.1).study(seed)
    both = Combination("both", (WIDE, GAIN))
    result = pc.compare(tokens, heard, encodings=both, resamples=100, seed=seed)
    bits = result.summary["cross_entropy"].unstack("observer") + 1e-6
    contained = {"EAR": ["AAF", "VO"], "blend": ["AAF", "VO"], "$wide": ["AAF"], "gain": ["VO"]}
    for name, others in (contained | {"both": ["$wide", "gain"]}).items():
        assert (bits.loc[name] - 1e-6 <= bits.loc[others].min()).all()
    assert (bits["noisy"] - 1e-5 <= bits["ideal"])[["AAF", "VO"]].all()
    high = result.intervals.query("quantity == 'difference'").groupby("encoding")["high"].max()
    assert (high[["EAR", "blend", "gain", "both"]] <= 1e-6).all()


def test_new_stimuli_are_predicted_in_their_own_order_at_any_spoken_place():
    result = pc.compare(TOKENS, HEARD.query("place != 'velar'"), CUES)
    stimuli = pd.DataFrame(
        {"Place": ["Velar", "labial", "velar"], "vot": [51, 33.3, 51], "f0": 190}
    )
    rows = voiceless(result.predict(stimuli), "ideal", "AAF")
    assert list(rows["place"]) == ["velar", "labial", "velar"]
    np.testing.assert_allclose(rows["predicted"], plain_aaf(TOKENS, rows))
    with pytest.raises(ValueError, match="no place 'uvular'"):
        result.predict(stimuli.assign(Place="uvular"))


def test_the_stimuli_that_were_heard_are_predicted_as_they_were_fitted():
    heard = pc.load("clapp")
    result = pc.compare(pc.load("allen_miller_exp1"), heard, range_term=True)
    again = result.predict(heard[["place", "continuum", "vot"]].drop_duplicates())
    both = again.merge(result.predictions, on=list(again.columns.drop("predicted")))
    assert len(both) == len(again) == 2 * 5 * 2 * 120
    np.testing.assert_allclose(both["predicted_x"], both["predicted_y"])


def test_a_column_is_found_in_any_case():
    heard = HEARD.assign(Block=np.where(HEARD["listener"] < 4, "first", "second"))
    result = pc.compare(TOKENS, heard, observers="ideal")
    assert (
        set(result.each("Block")["unit"])
        == set(result.each("block")["unit"])
        == set(heard["Block"])
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encodings": ["mine"]}, "list of phoncat.encodings.Encoding"),
        ({"encodings": [Encoding("VO", AAF.know)]}, "already an encoding called 'VO'"),
        ({"encodings": [Encoding("range", VO.know)]}, "already an encoding called 'range'"),
        ({"encodings": [Encoding("x", widened, {"width": (0, 0, 0)})]}, "'x' must give"),
        ({"encodings": [Encoding("x", lambda talkers: talkers.apart.mean)]}, "'x' must give"),
        ({"encodings": [Encoding("x", AAF.know, contains={"AFF": {}})]}, "'x' contains {'AFF'}"),
        ({"cues": ["vot", "place"]}, "no column twice"),
        ({"observers": ["ideal", pc.Observer("ideal")]}, "name of its own"),
    ],
)
def test_bad_models_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pc.compare(TOKENS, HEARD, **options)


def test_bad_parameters_are_named():
    with pytest.raises(ValueError, match=r"free must list.*'wobble'"):
        pc.Observer("mine", ("wobble",))
    with pytest.raises(ValueError, match="width needs a Parameter"):
        Encoding("mine", widened, {"width": Parameter(1, 2, 3)})
