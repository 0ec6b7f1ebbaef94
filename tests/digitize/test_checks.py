"""Figures that would be misread must be refused, and their sound neighbours must not be."""

import numpy as np
import pytest

import phoncat as pc
from tests.benchmarks.digitize import curve_trial, histogram_trial, random_curves, random_histogram
from tests.digitize.figures import EDGES, HEIGHTS, STEPS, bars, curve, draw, on_axis_lines, scan

LOOKS = {"plain": {}, "outlined": {"ec": "k"}, "hollow": {"fill": False, "ec": "k"}}
looks = pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
themes = pytest.mark.parametrize("theme", ["default", "ggplot"])


@looks
@themes
@pytest.mark.parametrize("limit", [15, 20])
def test_a_peak_cut_off_by_the_axes(look, theme, limit):
    image, ticks = draw(
        lambda ax: (bars(ax, **look), ax.set_ylim(0, limit)), y=(0, 10), theme=theme
    )
    with pytest.raises(ValueError, match=r"reaches the top of the axes|no clear top"):
        pc.digitize_histogram(image, **ticks)


def test_a_bar_that_ends_on_the_frame_is_read_on_request():
    image, ticks = draw(lambda ax: (bars(ax), ax.set_ylim(0, 23)))
    with pytest.raises(ValueError, match=r"x = 37.5 reaches the top.*check=False"):
        pc.digitize_histogram(image, **ticks)
    table = pc.digitize_histogram(image, **ticks, check=False)
    assert np.allclose(table["height"], HEIGHTS, atol=0.2)


def test_a_detached_axis_may_end_level_with_a_bar():
    def paint(ax):  # as R draws it
        bars(ax, fill=False)
        ax.set(ylim=(-1, 24), yticks=[0, 10, 20, 23])
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines["left"].set_bounds(0, 23)

    image, ticks = draw(paint)
    table = pc.digitize_histogram(image, **on_axis_lines(ticks))
    assert np.allclose(table["height"], HEIGHTS, atol=0.2)


@looks
def test_low_bars_are_refused_only_where_they_matter(look):
    edges = np.arange(-120, 41, 5)

    def figure(low):
        heights = np.zeros(32)
        heights[low], heights[-7:-2] = 6, [300, 900, 1400, 800, 200]
        return draw(
            lambda ax: ax.hist(edges[:-1], edges, weights=heights, **look), (-100, 0), (0, 1000)
        )

    image, ticks = figure(slice(3, 14))
    with pytest.raises(ValueError, match=r"x = -[5-9]\d.* too low to measure"):
        pc.digitize_histogram(image, **ticks)
    image, ticks = figure(-8)
    assert pc.digitize_histogram(image, **ticks)["height"].sum() == pytest.approx(3606, abs=25)


@themes
@pytest.mark.parametrize("given", [(1, 10), (2, 20), (2, 30)])
def test_a_log_y_axis(theme, given):
    image, ticks = draw(
        lambda ax: (bars(ax), ax.set(ylim=(0.8, 60), yscale="log")), y=given, theme=theme
    )
    with pytest.raises(ValueError, match="y axis seems log"):
        pc.digitize_histogram(image, **on_axis_lines(ticks))


@pytest.mark.parametrize("read", [pc.digitize_histogram, pc.digitize_curve])
@pytest.mark.parametrize("given", [(10, 1000), (20, 500)])
def test_a_scanned_log_x_axis(read, given):
    def paint(ax):
        edges = np.geomspace(10, 1000, 14)
        ax.stairs(HEIGHTS, edges, fill=True)
        ax.set_xscale("log")

    image, ticks = scan(*draw(paint, x=given, dpi=150), tilt=1)
    with pytest.raises(ValueError, match="x axis seems log"):
        read(image, **on_axis_lines(ticks))


@pytest.mark.parametrize("marks", [[0, 5, 10, 15, 20], [0, 5.75, 11.5, 17.25, 23]])
def test_a_square_root_axis(marks):
    def paint(ax):
        bars(ax)
        ax.set_yscale("function", functions=(lambda y: np.abs(y) ** 0.5, np.square))
        ax.set_yticks(marks)

    image, ticks = draw(paint, y=(0, marks[-1]))
    with pytest.raises(ValueError, match=r"y axis seems.*not linear"):
        pc.digitize_histogram(image, **ticks)


@pytest.mark.parametrize("marks", [range(10, 101, 10), [10, 20, 40, 60, 80, 100]])
def test_ticks_a_decade_apart_on_a_linear_axis(marks):
    image, ticks = draw(lambda ax: (bars(ax), ax.set(xlim=(0, 105), xticks=marks)), x=(10, 100))
    assert np.allclose(pc.digitize_histogram(image, **ticks)["left"], EDGES[:-1], atol=0.3)


@looks
@pytest.mark.parametrize("edges", [[10, 17, 28, 33, 52, 75], [10, 30, 40, 50, 60, 80]])
def test_uneven_bins(look, edges):
    image, ticks = draw(lambda ax: ax.hist(edges[:-1], edges, weights=[9, 13, 23, 16, 7], **look))
    with pytest.raises(ValueError, match=r"evenly spaced|uneven|no clear top"):
        pc.digitize_histogram(image, **ticks)


def test_one_wide_bin_among_outlined_ones():
    edges, heights = [*EDGES[:-3], 75], [2, 5, 11, 15, 17, 23, 14, 8, 6, 4, 7]
    image, ticks = draw(lambda ax: ax.hist(edges[:-1], edges, weights=heights, ec="k"))
    with pytest.raises(ValueError, match=r"x = 6\d.* uneven bins"):
        pc.digitize_histogram(image, **ticks)


def test_a_bar_that_the_network_overlooks_is_unexplained_ink(monkeypatch):
    from phoncat.digitize import bars as module

    def overlook(*arguments, honest=module._top_chances):
        chances = honest(*arguments)
        chances[len(chances) // 3] = np.eye(chances.shape[1])[-1]
        return chances

    monkeypatch.setattr(module, "_top_chances", overlook)
    image, ticks = draw(bars)
    with pytest.raises(ValueError, match="leaves ink unexplained"):
        pc.digitize_histogram(image, **ticks)


@pytest.mark.parametrize("number", [134, 173, 183])
def test_the_tail_of_a_curve_is_no_bar(number):
    good, _ = histogram_trial(*random_histogram(np.random.default_rng([1999, number])))
    assert good


@looks
@pytest.mark.parametrize("fraction", [0.5, 3.15, 8.6])
def test_a_fraction_among_whole_counts_is_not_rounded(look, fraction):
    heights = np.where(HEIGHTS == 3, fraction, HEIGHTS)
    image, ticks = draw(lambda ax: bars(ax, heights, **look), dpi=150)
    assert np.allclose(pc.digitize_histogram(image, **ticks)["height"], heights, atol=0.1)


def test_bars_in_close_colours():
    image, ticks = draw(
        lambda ax: (bars(ax, HEIGHTS[::-1], color="#3070c0"), bars(ax, color="#2058a8"))
    )
    with pytest.raises(ValueError, match="too close to tell apart"):
        pc.digitize_histogram(image, **ticks, colour="#2058a8")


def two_series(first, second, offset=0, midpoint=52):
    def paint(ax):
        ax.plot(STEPS, curve(30), **first)
        ax.plot(STEPS + offset, curve(midpoint), **second)

    return draw(paint, y=(0, 1), dpi=120)


@pytest.mark.parametrize("inks", [("#b02020", "#d04040"), ("#206020", "#408040")])
def test_markers_in_close_colours(inks):
    image, ticks = two_series(*({"marker": "s", "color": ink} for ink in inks))
    for ink, midpoint in zip(inks, (30, 52), strict=True):
        y = pc.digitize_curve(image, **ticks, colour=ink)["y"]
        assert y[2:7].to_numpy() == pytest.approx(curve(midpoint)[2:7], abs=0.02)
    with pytest.raises(ValueError, match="Say which series"):
        pc.digitize_curve(image, **ticks)


@pytest.mark.parametrize(("offset", "midpoint"), [(0, 52), (5, 52), (5, 30)])
@pytest.mark.parametrize("shapes", ["o^", "sv"])
def test_two_shapes_in_one_ink(shapes, offset, midpoint):
    image, ticks = two_series(*({"marker": m, "color": "k"} for m in shapes), offset, midpoint)
    with pytest.raises(ValueError, match=r"Two (markers|series)"):
        pc.digitize_curve(image, **ticks)


def test_one_series_that_zigzags_is_read_given_its_steps():
    y = np.resize([0.2, 0.7], 9)
    image, ticks = draw(lambda ax: (ax.plot(STEPS, y, "o"), ax.set_ylim(0, 1)), y=(0, 1))
    with pytest.raises(ValueError, match="Two series alternate"):
        pc.digitize_curve(image, **ticks)
    read = pc.digitize_curve(image, **ticks, steps=STEPS)["y"].dropna()
    assert len(read) > 6
    assert np.allclose(read, y[read.index], atol=0.02)


@pytest.mark.parametrize("xlim", [(0, 80), (-5, 85)])
@pytest.mark.parametrize("style", ["go-", "bs", "mD-"])
def test_markers_cut_by_the_frame(style, xlim):
    y = np.array([0, 0, 0.1, 0.3, 0.6, 0.85, 0.95, 1, 1])

    def paint(ax):
        ax.plot(STEPS, y, style, markersize=8)
        ax.set(xlim=xlim, ylim=(0, 1))

    image, ticks = draw(paint, y=(0, 1), dpi=150)
    table = pc.digitize_curve(image, **ticks, colour=style[0])
    assert np.allclose(table, np.column_stack([STEPS, y]), atol=[0.7, 0.02])


def test_a_tick_label_is_not_read_as_a_cut_marker():
    image, ticks, colour, *_ = random_curves(np.random.default_rng([2015, 93]))
    table = pc.digitize_curve(image, **on_axis_lines(ticks), colour=colour, check=False)
    assert np.allclose(table["x"], STEPS, atol=0.5)


def test_grey_does_not_mean_black():
    image, ticks = draw(lambda ax: ax.plot(STEPS, curve(35), "ko-"), y=(0, 1))
    with pytest.raises(ValueError, match="Nothing in the panel has the colour 'grey'"):
        pc.digitize_curve(image, **ticks, colour="grey")


def test_a_fitted_curve_that_runs_on_is_no_marker():
    def paint(ax):
        fine = np.linspace(-20, 100, 200)
        ax.plot(fine, 1 / (1 + np.exp((35 - fine) / 12)), "k", linewidth=2)
        ax.plot(STEPS, 1 / (1 + np.exp((35 - STEPS) / 12)), "ko", markersize=8)
        ax.set(xlim=(-20, 100), ylim=(0, 1))

    image, ticks = draw(paint, y=(0, 1), dpi=150)
    assert np.allclose(pc.digitize_curve(image, **ticks, check=False)["x"], STEPS, atol=0.5)


@pytest.mark.parametrize(("seed", "number"), [(8, 221), (110, 68)])
def test_a_marker_lost_in_a_thick_line_keeps_its_row(seed, number):
    _, wrong = curve_trial(*random_curves(np.random.default_rng([seed, number])))
    assert not wrong


@pytest.mark.parametrize(
    ("seed", "number"),
    [
        (3141, 29),
        (3141, 86),
        (8, 24),
        (8, 96),
        (8, 836),
        (8, 901),
        (106, 5),
        (7, 151),
    ],
)
def test_a_marker_that_another_series_covers_is_right_or_missing(seed, number):
    good, _ = curve_trial(*random_curves(np.random.default_rng([seed, number])))
    assert good


@pytest.mark.parametrize(("seed", "number"), [(106, 77), (107, 40)])
def test_thin_rims_that_blur_to_one_colour(seed, number):
    with pytest.raises(ValueError, match="Two markers stand at"):
        curve_trial(*random_curves(np.random.default_rng([seed, number])))


def test_an_unclear_marker_is_read_on_request():
    image, ticks, colour, own, _ = random_curves(np.random.default_rng([3141, 86]))
    checked, unchecked = (
        pc.digitize_curve(image, **ticks, colour=colour, check=check)["y"]
        for check in (True, False)
    )
    assert np.isnan(checked[0])
    assert unchecked[0] == pytest.approx(own[0], abs=0.05)


def test_a_series_that_is_all_but_covered_is_not_swapped_for_the_other():
    def paint(ax):
        ax.plot(STEPS, curve(35) - 0.1 * (STEPS == 60), "ko", markersize=7)
        ax.plot(STEPS, curve(35), "s", color="0.55", markersize=9)

    image, ticks = draw(paint, y=(0, 1), dpi=150)
    with pytest.raises(ValueError, match="Only one marker in the colour 'black'"):
        pc.digitize_curve(image, **ticks, colour="black")


@pytest.mark.parametrize("number", [11, 18, 144, 203, 227])
def test_tick_labels_and_overlaps_are_no_reason_to_refuse_a_curve(number):
    good, _ = curve_trial(*random_curves(np.random.default_rng([7, number])))
    assert good


@pytest.mark.parametrize(
    ("seed", "number"), [(7, 530), (7, 635), (7, 699), (8, 131), (8, 647), (8, 905), (11, 115)]
)
def test_a_bar_under_a_curve_or_a_grid_line_is_not_taken_for_none(seed, number):
    with pytest.raises(ValueError, match=r"may be hidden|no clear top"):
        histogram_trial(*random_histogram(np.random.default_rng([seed, number])))


@pytest.mark.parametrize(("seed", "number"), [(20270104, 178), (8, 500)])
def test_a_top_that_a_curve_covers_is_refused(seed, number):
    with pytest.raises(ValueError, match="no clear top"):
        histogram_trial(*random_histogram(np.random.default_rng([seed, number])))


@pytest.mark.parametrize(("seed", "number"), [(8, 823), (8, 888), (9, 112), (9, 644)])
def test_zero_is_found_where_no_axis_line_is_drawn(seed, number):
    good, _ = histogram_trial(*random_histogram(np.random.default_rng([seed, number])))
    assert good


@pytest.mark.parametrize("slip", [-3, 3])
def test_whole_counts_mend_a_slip_in_both_ticks(slip):
    image, ticks = draw(bars, dpi=150)
    ticks["y"] = {(column, row + slip): value for (column, row), value in ticks["y"].items()}
    assert np.allclose(pc.digitize_histogram(image, **ticks)["height"], HEIGHTS, atol=0.06)


@pytest.mark.parametrize(
    "look", [{"fc": "w", "ec": "k", "hatch": "xx"}, {"color": "0.35"}, {"rwidth": 0.8, "ec": "k"}]
)
def test_wide_bins_in_the_tails(look):
    edges, heights = [0, 20, 30, 40, 50, 60, 80], [8, 16, 24, 19, 14, 9]
    image, ticks = draw(lambda ax: ax.hist(edges[:-1], edges, weights=heights, **look))
    with pytest.raises(ValueError, match=r"evenly spaced|uneven|no clear top|unexplained"):
        pc.digitize_histogram(image, **ticks)


@pytest.mark.parametrize("look", [{"rwidth": 0.8, "color": "0.6", "ec": "k"}, {"fill": False}])
def test_a_cut_peak_on_a_scan_that_ends_at_the_frame(look):
    image, ticks = draw(lambda ax: (bars(ax, **look), ax.set(ylim=(0, 20), title="")), y=(0, 10))
    image, ticks = scan(image, ticks, tilt=1.5)
    with pytest.raises(ValueError, match="reaches the top"):
        pc.digitize_histogram(image, **ticks)


def test_the_tallest_bar_may_be_the_highest_ink_of_all():
    def paint(ax):  # as R draws it with no title
        bars(ax, fill=False)
        ax.set(title="", ylim=(0, 27), yticks=[0, 5, 10, 15])
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines["left"].set_bounds(0, 15)

    image, ticks = draw(paint, y=(0, 15))
    assert np.allclose(pc.digitize_histogram(image, **ticks)["height"], HEIGHTS, atol=0.2)


def test_evenly_spaced_bars_do_not_pass_for_the_ticks_of_a_linear_axis():
    def paint(ax):
        edges = np.geomspace(10, 1000, 21)
        ax.hist(edges[:-1], edges, weights=np.resize(HEIGHTS + 1, 20), ec="w")
        ax.set_xscale("log")
        ax.minorticks_off()

    image, ticks = draw(paint, x=(10, 100), dpi=150)
    with pytest.raises(ValueError, match="x axis seems log"):
        pc.digitize_histogram(image, **ticks)


@pytest.mark.parametrize("tokens", [97, 98, 102])
def test_percentages_that_are_nearly_whole_are_not_moved(tokens):
    heights = np.array([1, 2, 3, 5, 7, 10, 12, 11, 9, 8, 6, 4, 1]) * 100 / tokens
    image, ticks = draw(lambda ax: (bars(ax, heights), ax.set_ylim(0, 14)), y=(0, 10), dpi=150)
    assert np.allclose(pc.digitize_histogram(image, **ticks)["height"], heights, atol=0.03)
