import io
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from sparsephase.solvers import recover_image
from sparsephase.solvers.imaging import pictures
from sparsephase.solvers.imaging.operators import BASES, SAMPLINGS, measurement
from sparsephase.solvers.imaging.pictures import PICTURES, as_image, load_picture
from sparsephase.theory import alpha_c


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("basis", BASES)
def test_measurements_have_orthogonal_rows_and_a_true_adjoint(basis, sampling):
    A = measurement((8, 12), 24, basis, sampling, seed=0)
    dense = A @ np.eye(96)
    assert_allclose(dense @ dense.T, 4 * np.eye(24), atol=1e-10)
    assert_allclose(A.T @ np.eye(24), dense.T, atol=1e-10)


@pytest.mark.parametrize("penalty", ["l1", "horseshoe", "mcp"])
@pytest.mark.parametrize("picture", PICTURES)
def test_a_picture_snaps_into_place_at_its_boundary(picture, penalty):
    (first,) = recover_image(picture, 0.5, penalty, max_iterations=1).rows()
    if penalty == "l1":
        assert first["alpha_c"] == pytest.approx(alpha_c(first["rho"]))
    result = recover_image(picture, first["alpha_c"] + np.array([-0.015, 0.015]), penalty)
    below, above = result.rows()
    assert (below["recovered"], above["recovered"]) == (False, True)
    assert_allclose(result.pictures[penalty, above["alpha"]], load_picture(picture, 128), atol=1e-3)
    error = np.mean((result.pictures[penalty, below["alpha"]] - result.original) ** 2)
    assert below["psnr"] == pytest.approx(-10 * np.log10(error))


def test_noise_is_removed_and_never_called_recovery():
    for row in recover_image(alpha=[0.6, 1], size=64, noise=1e-3).rows():
        assert row["status"] == "converged" and not row["recovered"]
        assert row["psnr"] > row["psnr_least_squares"] + 1


def test_a_photograph_is_sparse_only_once_coefficients_are_dropped():
    photo = np.random.default_rng(0).random((48, 64)).cumsum(axis=1) / 40
    (whole,) = recover_image(photo, 0.5, "l1").rows()
    (kept,) = recover_image(photo, 0.5, "l1", keep=0.1).rows()
    assert (whole["rho"], whole["alpha_c"], whole["recovered"]) == (1, 1, False)
    assert kept["rho"] == pytest.approx(0.1, abs=1e-3) and kept["recovered"]


def test_memory_stays_under_thirty_copies():
    recover_image(size=32, max_iterations=1)
    tracemalloc.start()
    recover_image(size=256, max_iterations=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 8 * 256**2


def test_files_as_people_save_them():
    clean = as_image(load_picture("shapes", 256)).crop((0, 0, 255, 161))
    expected = load_picture(saved(clean), 64)
    assert expected.shape == (40, 64)
    turned = Image.Exif()
    turned[0x0112] = 6
    ink = Image.new("RGBA", clean.size)
    ink.putalpha(clean.point(lambda grey: 255 - grey))
    for file in (
        saved(clean.convert("RGB").rotate(90, expand=True), "JPEG", exif=turned, quality=95),
        saved(clean.convert("CMYK"), "JPEG", quality=95),
        saved(clean.convert("P")),
        saved(Image.fromarray(np.asarray(clean).astype(np.uint16) * 257)),
        saved(ink),
    ):
        assert_allclose(load_picture(file, 64), expected, atol=0.03)
    assert load_picture(saved(Image.new("L", (3000, 1), 9)), 64).shape == (4, 64)


def test_what_is_no_picture_is_refused(monkeypatch):
    whole = saved(as_image(load_picture("stars", 128))).getvalue()
    for file, message in (
        (io.BytesIO(b"x,y\n1,2\n"), "not a PNG or JPEG"),
        (saved(Image.new("L", (9, 9), 9), "GIF"), "not a PNG or JPEG"),
        (io.BytesIO(whole[:500]), "cannot be read"),
        (saved(Image.new("L", (9, 9))), "all black"),
    ):
        with pytest.raises(ValueError, match=message):
            recover_image(file)
    monkeypatch.setattr(pictures, "MOST_PIXELS", 10**4)
    with pytest.raises(ValueError, match="scale it down"):
        recover_image(io.BytesIO(whole))
