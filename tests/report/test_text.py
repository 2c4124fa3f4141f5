import pytest

from svmbench._report import text


@pytest.mark.parametrize(
    ("size", "shown"),
    [
        (1.001e-6, "1.1e-6"),
        (1e-6, "1.0e-6"),
        (9.96e-7, "1.0e-6"),
        (0.0, "<1e-15"),
        (-1e-17, "<1e-15"),
    ],
)
def test_a_gap_is_rounded_up(size, shown):
    assert text.bound(size) == shown


@pytest.mark.parametrize(
    ("gap", "shown"), [(None, "11400"), (3e-3, "11400"), (5e-7, "11433.39"), (0.0, "11433.38724")]
)
def test_an_objective_shows_the_digits_that_its_gap_proves(gap, shown):
    assert text.objective(11433.387236, gap) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0.000123, "0.12 ms"), (0.0996, "100 ms"), (0.999, "1.0 s"), (1234.0, "1,200 s")],
)
def test_a_time_has_two_digits(seconds, shown):
    assert text.duration(seconds) == shown


@pytest.mark.parametrize(("value", "shown"), [(1.99, "1.9×"), (0.999, "0.99×"), (149, "140×")])
def test_a_ratio_is_rounded_down(value, shown):
    assert text.ratio(value) == shown


def test_only_all_is_a_hundred_per_cent():
    assert [text.percent(s) for s in (1, 0.99999, 1e-5, 0)] == ["100%", "99.9%", "0.1%", "0%"]
