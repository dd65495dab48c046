"""How AMP and its state evolution move θ, λ and a from step to step.

Regression lowers λ from where the estimate is sparse. Recovery keeps λ, and widens the penalty
while the noise s on AMP's input is large; as s → 0 it becomes the penalty that was asked for.
"""

import math
from statistics import NormalDist
from typing import NamedTuple, Self

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Form, Penalty
from sparsephase.theory.score import a_with_limit, bare_slope

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

# Tuned by state evolution. With these, the least α that recovery reaches is within 0.003 of the
# least that any choice of threshold and a at each step could reach, for ρ from 0.01 to 0.8.
WIDTH_IN_NOISES = 5.0
CAUTION = 2.2
#: a stays this far above the continuity limit, which bounds η′ by 3.
CONTINUITY_MARGIN = 1.5

LAM_DECAY = 0.95


class Schedule(NamedTuple):
    """A penalty and the way to approach it, as plain numbers for kernels."""

    form: Form
    lam: float
    a: float
    #: The c of θ⁺ = c + bθ: 1 in regression with unit columns, 0 in recovery.
    weight: float
    anneal: bool
    first_lam: float
    first_theta: float
    #: The share of its step that log θ takes.
    pace: float

    @classmethod
    def start(cls, penalty: Penalty, weight: float, alpha: float, s: float, anneal: bool) -> Self:
        """The schedule from x = 0, where the noise s is the root mean square of y."""
        # This many standard deviations let M of N pure-noise inputs through, which makes b = 1.
        # There b varies as θ^(−t²), so at small α a full step in θ would overshoot for ever.
        t = NormalDist().inv_cdf(1 - min(alpha, 1.0) / 2)
        threshold, pace = s * max(1.2, t), 1 / max(1.0, t * t)
        lam = max(penalty.lam, threshold / weight) if weight and anneal else penalty.lam
        theta = max(weight, threshold / lam)
        asked = penalty.form, penalty.lam, penalty.a, float(weight), bool(anneal)
        return cls(*asked, float(lam), float(theta), pace)


@kernel(forceinline=True)
def _lifted(form: Form, w: float, lam: float, a: float) -> float:
    """The share of ℓ1's shrinkage that a coefficient of size w is spared."""
    return max(1 - bare_slope(form, w, lam, a) / lam, 0.0)


@kernel
def penalty_at(schedule: Schedule, step: int, theta: float, s: float) -> tuple[float, float]:
    """The λ and a of one step."""
    form, lam, a = schedule.form, schedule.lam, schedule.a
    if not schedule.anneal:
        return lam, a
    if schedule.weight > 0:
        return max(lam, schedule.first_lam * LAM_DECAY ** float(step)), a
    if form.a_offset == -math.inf:
        return lam, a
    # A penalty that flattens slowly, like the horseshoe, needs less widening.
    span = form.a_scale * a + (1 - form.a_scale) * form.a_offset
    width = WIDTH_IN_NOISES * s * _lifted(form, span * lam, lam, a)
    wide = form.a_offset + width / lam / form.a_scale
    return lam, max(a, wide, a_with_limit(form, CONTINUITY_MARGIN * theta))


@kernel
def next_theta(
    schedule: Schedule, theta: float, a: float, mean_slope: float, alpha: float
) -> float:
    """θ⁺ = c + bθ, with b = mean η′/α and at the schedule's pace, after a step that used this a.

    Left alone, recovery settles at b = 1, which is the best threshold for ℓ1 but too low for a
    strongly concave penalty. The extra factor raises it, and tends to 1 as θ → 0.
    """
    b = mean_slope / alpha
    if schedule.anneal and schedule.weight == 0:
        concavity = _lifted(schedule.form, theta * schedule.lam, schedule.lam, a)
        b *= 1 + CAUTION * (concavity * (1 - min(mean_slope, 1.0))) ** 2
    return theta * (schedule.weight / theta + b) ** schedule.pace
