"""Numbers in sentences."""

import pytest

from sparsephase.app.wording import percent, rounded


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.2704, "0.27"),
        (0, "0"),
        (999.7, "1,000"),
        (-12345, "-12,300"),
        (1.234e-5, "1.23×10⁻⁵"),
        (1e-5, "10⁻⁵"),
        (2.1e12, "2.1×10¹²"),
    ],
)
def test_a_number_has_no_e(value, text):
    assert rounded(value) == text


def test_a_share_is_not_rounded_to_none_or_all():
    shares = [0, 0.004, 0.27, 0.9999, 1]
    assert list(map(percent, shares)) == ["0%", "under 1%", "27%", "over 99%", "100%"]
