"""The image page: a picture is measured, and comes back by three estimators."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from sparsephase.app.figures import image as figures
from sparsephase.app.pages.data.controls import Text, Widget
from sparsephase.app.pages.image import words
from sparsephase.app.pages.image.uploads import own_picture_name, register
from sparsephase.app.parameters import RECOVERY_PENALTY, SEED, label_of
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.store.uploads import uploads_in
from sparsephase.app.tasks.image import (
    BASIS,
    IMAGE_ALPHA,
    IMAGE_NOISE,
    KEEP,
    PAGE_SIZE,
    PICTURE,
    SAMPLING,
    STEPS,
    Boundary,
    LeastSquares,
    Restoration,
)
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.solvers.imaging.pictures import usual_basis
from sparsephase.theory import L1

STEP = replace(STEPS, name="step")
PHOTO = Text(name="photo")
#: Pixels times iterations: what each penalty may cost while a slider moves.
_AT_ONCE = 128 * 128 * 40


@lru_cache(maxsize=8)
def _at_once(calculation: Calculation) -> Arrays:
    """As ``Results.now``, which would keep hundreds of pictures."""
    return calculation.compute()


def view(state: State, results: Results) -> View:
    name = own_picture_name(results.client, state["photo"]) if state["photo"] else ""
    with uploads_in(results.client.uploads.root):
        return _view(state, results, name)


def _view(state: State, results: Results, file: str) -> View:
    scene = {k: state[k] for k in ("picture", "size", "basis", "keep")} | {"upload": state["photo"]}
    taken = scene | {k: state[k] for k in ("alpha", "noise", "sampling", "seed")}
    names = list(dict.fromkeys([L1.name, state["penalty"]]))
    plain = _at_once(LeastSquares(**taken))

    runs, early = {}, max(_AT_ONCE // int(state["size"]) ** 2, 2)
    for name in names:
        request = Restoration(**taken, penalty=name)
        runs[name] = results.later(request) or _at_once(replace(request, steps=early))
    unfinished = results.pending
    lines = [Boundary(**scene, penalty=name) for name in names]
    fine = [results.later(line) for line in lines]
    boundaries = {
        line.penalty: (all(fine) and found) or results.now(replace(line, points=5))
        for line, found in zip(lines, fine, strict=True)
    }

    height, width = plain["original"].shape
    kept = f"{100 * state['keep']:.3g}% kept" if state["keep"] < 1 else f"{width} × {height}"
    panels = {
        "original": figures.picture(f"Original, {kept}", plain["original"]),
        "least-squares": figures.picture(
            f"Least squares: {words.quality(plain['psnr'], plain['recovered'])}", plain["picture"]
        ),
    }
    shown, qualities = {}, {}
    for (name, run), panel in zip(runs.items(), ("lasso", "chosen"), strict=False):
        frame = np.searchsorted(run["steps"], state["step"], "right") - 1
        step = shown[name] = int(run["steps"][frame])
        is_last = step == run["steps"][-1]
        qualities[name] = words.quality(run["psnr"][step - 1], run["recovered"] and is_last)
        panels[panel] = figures.picture(
            f"{label_of(name)}: {qualities[name]}", run["frames"][frame]
        )
    panels["plane"] = figures.plane(boundaries, float(plain["rho"]), state["alpha"])
    panels["error"] = figures.errors(runs, shown, float(plain["psnr"]), int(STEP.high))

    at_end = not unfinished and all(shown[name] == run["steps"][-1] for name, run in runs.items())
    return View(
        words.verdict(state["alpha"], qualities, None if at_end else max(shown.values())),
        panels,
        notes=words.notes(state, float(plain["rho"]), boundaries, {} if unfinished else runs),
        private=bool(file),
        **words.recipe(state, names, file),
    )


def _source(state: State) -> str:
    return state["photo"] or state["picture"]


PAGE = Page(
    path="image",
    title="Image",
    sections=[
        Section("Measurement", [IMAGE_ALPHA, IMAGE_NOISE, SAMPLING]),
        Section("Estimator", [RECOVERY_PENALTY, STEP]),
        Section(
            "Picture",
            [
                Control(PHOTO, private=True),
                Control(PICTURE, when=lambda state: not state["photo"]),
                Widget("Pictures"),
                Control(KEEP, adapt=lambda state: {"default": 0.1 if state["photo"] else 1.0}),
                Control(BASIS, adapt=lambda state: {"default": usual_basis(_source(state))}),
                PAGE_SIZE,
                Control(SEED, compact=True),
            ],
        ),
    ],
    panels=("least-squares", "lasso", "chosen", "original", "plane", "error"),
    view=view,
    grid="even",
    register=register,
)
