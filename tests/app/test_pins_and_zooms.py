"""Pins and zooms, without a browser."""

import pytest
from dragging import EmptyStore

from sparsephase.app.ui.exports import standalone
from sparsephase.app.ui.figure import Axis, Figure, line
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.pins import Pin, with_pins
from sparsephase.app.ui.viewing import view_of
from sparsephase.app.views import read_link


def figures(link):
    address, results = read_link(link), Results(EmptyStore(), moving=True)
    return view_of(address.page, address.reading.state, address.framing, results).figures


def test_the_axes_make_room_for_a_pin():
    figure = figures("recovery?noise=0.01&pin=noise%3D0.01%26rho%3D0.001")["errors"]
    pinned = [trace for trace in figure.traces if "(pin 1: ρ = 0.001)" in trace["name"]]
    assert len(pinned) == 3 and all(figure.shows(trace).any() for trace in pinned)


def test_a_pin_on_a_linear_axis_does_not_take_a_log_axis_to_zero():
    x = Axis("x", (0, 1))
    own = Figure("", x, Axis("y", (1, 100), log=True), [line([0, 1], [2, 50], "Curve")])
    other = Figure("", x, Axis("y", (0, 3)), [line([0, 1], [2, 3], "Curve")])
    assert with_pins("one", own, [Pin(1, "", {}, {"one": other})]).y.range == (1, 100)


@pytest.mark.parametrize("ends", ["1e-300,1e300", "0.5,0.5000001", "0,1", "-5,-4"])
def test_any_zoom_can_be_drawn(ends):
    zoomed = figures(f"regression?zoom=plane:{ends},,|eps_x:,,{ends}")
    for name, axis in ("plane", "xaxis"), ("eps_x", "yaxis"):
        is_whole = standalone(zoomed[name])["layout"][axis]["autorange"]
        assert is_whole == (float(ends.partition(",")[0]) <= 0)  # no place on a log axis
