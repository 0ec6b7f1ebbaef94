"""What chapter 2 says, checked against its own variables."""

import numpy as np
import pytest

import phoncat as pc


def claim_the_literal_equations_are_the_librarys(mean, variance, binned):
    assert np.allclose(binned.loc["voiced", "labial"], [mean, np.sqrt(variance)])


def claim_bars_raise_every_mean_and_widen_the_voiced_stops(binned, exact):
    assert (binned["mean"] > exact["mean"]).all()
    assert (binned.loc["voiced", "sd"] > exact.loc["voiced", "sd"]).all()


def claim_five_ms_bins_help_aaf_but_some_binnings_hurt_a_score(small, worsened):
    assert small.loc[(5, 0, "centres"), "AAF"] < 0.9 * small.loc[(0, 0, "centres"), "AAF"]
    assert 0 < worsened.sum() < len(worsened)


def claim_only_the_close_result_is_reversed_and_only_by_coarse_bins(small, large, reversed_from):
    assert (small["lead"] > 0).all()
    assert -0.1 < large.loc[(0, 0, "centres"), "lead"] < 0
    assert reversed_from > 10


def claim_one_binning_nearly_erases_the_lead_and_most_reversals_are_corrected(small, large):
    assert small["lead"].min() < 0.1 * small.loc[(0, 0, "centres"), "lead"]
    methods = large.query("lead > 0").index.get_level_values("method")
    assert (methods == "Sheppard").mean() > 0.5


def claim_binning_moves_the_boundary_by_milliseconds_and_the_lead_by_bits(small):
    error = (small - small.loc[0, 0, "centres"]).xs("centres", level="method").abs()
    assert error["boundary"].max() > 2
    assert error["lead"].max() > 1
    assert error.loc[20, "boundary"].max() > 2 * error.loc[5, "boundary"].max()


def claim_a_cut_axis_is_refused(page, first, lower_half):
    with pytest.raises(ValueError, match="reaches the top of the axes"):
        pc.digitize_histogram(page, **first, bin_width=5, region=lower_half)


def claim_sheppard_helps_with_narrow_bins_and_fails_with_wide_ones(large, binnings):
    error = (large - large.loc[0, 0, "centres"])[["AAF", "VO", "EAR"]].abs().max(axis=1)
    error = error.unstack("method")
    assert (error.loc[[5, 10], "Sheppard"] < 0.01).all()
    assert (error.loc[[5, 10], "Sheppard"] < error.loc[[5, 10], "centres"]).all()
    assert error["Sheppard"].max() > 1
    assert binnings["AAF"].unstack("method").query("width > 10")["Sheppard"].isna().any()


def claim_the_scan_is_read_to_the_token(read, slow):
    rounded = read.assign(left=5 * (read["left"] / 5).round().astype(int))
    both = rounded.merge(slow, on=["category", "place", "left"], how="outer").fillna(0)
    assert (both["height_x"] - both["height_y"]).abs().max() < 0.5


def claim_reading_is_the_smallest_error(budget, outcomes):
    assert (budget.idxmin() == "reading").all()
    assert (outcomes["VO"] < outcomes["AAF"]).all()


def claim_reading_could_matter_to_a_lead_of_6_per_cent_but_not_of_60(shares):
    assert shares[["VO", "EAR"]].max() > 0.02
    assert shares.max() < 0.1


def claim_the_recipe_recovers_the_stand_in(points, true_curves, recomputed, truth):
    assert np.abs(points["proportion"].to_numpy() - true_curves["proportion"]).max() < 0.02
    assert recomputed.shape == (3, 4)
    assert (recomputed.loc[["AAF", "VO"]].idxmin() == truth.loc[["AAF", "VO"]].idxmin()).all()


def claim_reading_the_curves_too_adds_error(recomputed, truth, shares):
    assert (recomputed / truth - 1).abs().max().max() > 2 * shares.max()


def claim_rounding_recovers_most_counts(recovered):
    assert recovered.mean() > 0.75
