"""The colours of plots. Figures name the light theme's; ``DARK`` maps them to the dark theme's."""

from sparsephase.theory import PENALTIES

DARK: dict[str, str] = {}


def _pair(light: str, dark: str) -> str:
    DARK[light] = dark
    return light


PAPER = _pair("#ffffff", "#1b1f27")
INK = _pair("#1d2430", "#e8ebf0")
MUTED = _pair("#5d6675", "#a3acba")
GRID = _pair("#eceef2", "#2a303b")
#: Where there is nothing to plot.
VOID = _pair("#e3e5ea", "#2f3540")

# After Okabe and Ito's palette, which stays distinct under colour blindness.
SERIES = (
    _pair("#0072b2", "#56b4e9"),
    _pair("#00875f", "#2fcb9b"),
    _pair("#b5508c", "#e596c4"),
    _pair("#d55e00", "#ff9147"),
    _pair("#8a6d00", "#f0d642"),
    _pair("#5f4bb6", "#a99bf0"),
)
#: For a curve that belongs to no penalty.
ACCENT = SERIES[-1]

#: Low to high. It stays clear of the ink's brightness, so lines and labels show on top of it.
MAP_SCALE = (
    _pair("#fffbe0", "#8c8446"),
    _pair("#f3edb0", "#63804f"),
    _pair("#bfe0b4", "#3c7160"),
    _pair("#8ccbc4", "#2b5c6b"),
    _pair("#7aaed3", "#2c4468"),
    _pair("#8d8fcb", "#302d55"),
)


def color_of(name: str) -> str:
    """A penalty's. A curve of another name, such as the elastic net's, takes the next."""
    return SERIES[[*PENALTIES, name].index(name) % len(SERIES)]


def tint(color: str, opacity: float) -> str:
    """The colour made see-through, in both themes."""
    alpha = f"{round(255 * opacity):02x}"
    return _pair(color + alpha, DARK.get(color, color) + alpha)
