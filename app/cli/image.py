"""``sparsephase image``: measure a picture, and bring it back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import option
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.fields import InputError, refusing
from sparsephase.app.parameters import PENALTY, SEED
from sparsephase.app.tasks.image import (
    BASIS,
    IMAGE_ALPHA,
    IMAGE_NOISE,
    KEEP,
    PICTURE,
    SAMPLING,
    SIZE,
    STEPS,
)
from sparsephase.solvers import recover_image
from sparsephase.solvers.imaging.operators import SAMPLINGS
from sparsephase.solvers.imaging.pictures import as_image
from sparsephase.solvers.imaging.scene import MAX_ITERATIONS
from sparsephase.theory.penalties import Floats

_LIMIT = replace(
    STEPS, name="max_iterations", help="Of each run.", default=MAX_ITERATIONS, high=100_000
)


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@option(IMAGE_ALPHA, many=True, default="0.2,0.3,0.4")
@option(PENALTY, many=True, default="l1,horseshoe")
@option(PICTURE, default=None, show_default="phantom, if there is no FILE")
@option(SIZE)
@option(BASIS, default=None, show_default="db4 for a FILE, pixels for stars, or else haar")
@option(KEEP)
@option(IMAGE_NOISE)
@option(SAMPLING)
@option(SEED)
@option(_LIMIT)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each picture as a PNG file in this folder, which must be new or empty.",
)
@output_options
def image(
    file: Path | None,
    picture: str | None,
    save: Path | None,
    as_json: bool,
    out: Path | None,
    **given: Any,
) -> None:
    """Measure a PNG or JPEG picture at each α, and bring it back by each penalty.

    alpha_c is the least α at which VAMP recovers it, by theory. A LIST is 0.1,0.2 or
    start:stop:count.
    """
    if file and picture:
        raise InputError("Give either a FILE or --picture, not both.")
    if save and any(save.glob("*")):
        raise InputError(f"--save: the folder {save} is not empty. Choose another.")

    def write(name: str, greys: Floats) -> None:
        if save:
            save.mkdir(parents=True, exist_ok=True)
            as_image(greys).save(save / f"{name}.png")

    given |= {"size": int(given["size"]), "penalties": given.pop("penalty")}
    with refusing(f"{file}: " if file else ""):
        result = recover_image(
            file or picture or PICTURE.default,
            on_picture=lambda name, alpha, greys: write(f"{name}-{alpha}", greys),
            **given,
        )
    write("original", result.original)
    if result.table[0]["rho"] > 0.9:
        click.echo("This picture is not sparse. --keep 0.1 would make it so.", err=True)
    if not SAMPLINGS[given["sampling"]].exact:
        click.echo("alpha_c is for scrambled sampling, and here only a guide.", err=True)
    emit(result.table, as_json, out)
