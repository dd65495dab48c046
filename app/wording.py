"""Numbers as they stand in a sentence, a title or a legend."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits: 0.27, 1,000 or 1.2×10⁻⁵."""
    short = f"{value:.{digits}g}"
    mantissa, _, power = short.partition("e")
    if not power:
        return short
    if 0 < int(power) < 9:
        return f"{float(short):,.0f}"
    return f"{mantissa}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


def stated(value: float) -> str:
    """A setting, with all the digits that a user is likely to have typed."""
    return rounded(value, 6)


def percent(share: float) -> str:
    """In whole percent, but 0% and 100% only for exactly none and all."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
