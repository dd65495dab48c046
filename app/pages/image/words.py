"""What the image page says, and the command and the Python that repeat it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from sparsephase.app.parameters import in_sentence
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.image import STEPS
from sparsephase.app.ui.page import State
from sparsephase.solvers.imaging.operators import SAMPLINGS
from sparsephase.solvers.status import Status

_EXACT = "exact"


def quality(psnr: Any, recovered: Any) -> str:
    return _EXACT if recovered else f"{psnr:.1f}\N{NO-BREAK SPACE}dB"


def verdict(alpha: float, qualities: Mapping[str, str], step: int | None) -> str:
    """``step`` is the iteration that is shown, if the runs go on past it."""
    parts = [
        f"{in_sentence(name)} "
        + ("brings the picture back exactly" if text == _EXACT else f"reaches {text}")
        for name, text in reversed(list(qualities.items()))
    ]
    if list(qualities.values()) == [_EXACT] * 2:
        parts[1] = f"so does {in_sentence(next(iter(qualities)))}"
    when = f", by iteration {step}" if step else ""
    start = f"From {100 * alpha:.3g}% as many measurements as pixels{when}"
    return f"{start}, {', and '.join(parts)}."


def notes(
    state: State, rho: float, boundaries: Mapping[str, Arrays], runs: Mapping[str, Arrays]
) -> list[str]:
    needs = " and ".join(
        f"{found['alpha_c'].item():.3f} for {in_sentence(name)}"
        for name, found in boundaries.items()
    )
    said = [f"This picture has ρ = {rho:.3f}, where VAMP needs an α above {needs}."]
    if rho > 0.9:
        said = ["This picture is not sparse, so it improves smoothly. Keep fewer coefficients."]
    if not SAMPLINGS[state["sampling"]].exact:
        said.append("The lines are for scrambled sampling, and here only a guide.")
    if state["noise"]:
        said.append("With noise nothing is exact. Each penalty takes its best λ by theory.")
    for name, run in runs.items():
        if run["status"] == Status.DIVERGED:
            said.append(f"VAMP diverged with {in_sentence(name)}.")
        elif run["status"] == Status.OUT_OF_ITERATIONS:
            said.append(
                f"With {in_sentence(name)} it had not converged at iteration {run['steps'][-1]}."
            )
    return said


def recipe(state: State, penalties: Sequence[str], file: str) -> dict[str, Any]:
    """A view's ``commands`` and ``python``."""
    options = {k: state[k] for k in ("size", "basis", "keep", "noise", "sampling", "seed")}
    options |= {"size": int(state["size"]), "max_iterations": STEPS.default}
    source = shlex.quote(f"./{file}") if file else f"--picture {state['picture']}"
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    keywords = "".join(f"    {name}={value!r},\n" for name, value in options.items())
    first = f"{f'./{file}' if file else state['picture']!r}, {state['alpha']}, {list(penalties)}"
    return {
        "commands": [
            f"image {source} --alpha {state['alpha']} --penalty {','.join(penalties)} {flags}"
        ],
        "python": "from sparsephase.solvers import recover_image\n\n"
        f"result = recover_image(\n    {first},\n{keywords})\nprint(result.rows())",
    }
