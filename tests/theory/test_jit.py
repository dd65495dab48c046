"""The kernel cache is only a cache: whatever happens to it, the answer is the same."""

import os
import runpy
import subprocess
import sys

import pytest

from sparsephase.theory import jit

SOURCE = """from sparsephase.theory.jit import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "toy.py").write_text(SOURCE)
    return tmp_path / "cache"


def loaded(cache, x=21):
    """Define and call the kernel, as a new process would. True if it came from the disk."""
    double = runpy.run_path(str(cache.parent / "toy.py"))["double"]
    assert double(x) == 2 * x
    return bool(double.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes(900) + b[1800:]],
    ids=["empty", "truncated", "zeroed"],
)
def test_a_damaged_kernel_is_compiled_and_saved_again(cache, damage):
    assert not loaded(cache) and loaded(cache)
    (file,) = cache.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert not loaded(cache) and loaded(cache)


def test_each_signature_has_its_own_file(cache):
    assert [loaded(cache, x) for x in (1, 0.25, 1, 0.25)] == [False, False, True, True]


def test_kernels_run_with_no_writable_folder(cache):
    cache.write_text("a file, so that nothing can be made below it")
    assert not loaded(cache) and not loaded(cache)
    assert not list(cache.parent.rglob("*.nb?"))


def test_a_write_that_is_cut_short_leaves_nothing(cache):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        found = loaded(cache)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not found and not [path for path in cache.rglob("*") if path.is_file()]


def test_another_processor_has_another_folder(cache):
    script = cache.parent / "other.py"
    script.write_text(SOURCE + "assert double(1) == 2")
    subprocess.run(
        [sys.executable, script], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True
    )
    (theirs,) = cache.iterdir()
    assert theirs.name.startswith("generic") and list(theirs.rglob("*.nbc"))
    assert jit.kernel_folder() != theirs


@pytest.mark.parametrize(
    ("line", "matters"),
    [
        ("from sparsephase.theory.near import x", True),
        ("from sparsephase.theory import x", True),
        ("from sparsephase.theory import near", True),
        ("from sparsephase import theory", True),
        ("import sparsephase.theory.near as near", True),
        ("def late():\n    from sparsephase.theory.near import x", True),
        ("from sparsephase.theory.other import x", False),
    ],
)
def test_the_digest_follows_every_kind_of_import(tmp_path, monkeypatch, line, matters):
    def digest(x):
        root = tmp_path / str(x)
        (root / "theory").mkdir(parents=True)
        for name, source in {
            "user.py": line,
            "theory/__init__.py": "",
            "theory/other.py": "",
            "theory/near.py": "from sparsephase.theory.far import x",
            "theory/far.py": f"import sparsephase.theory.near\nx = {x}",
        }.items():
            (root / name).write_text(source)
        monkeypatch.setattr(jit, "_PACKAGE", root)
        return jit.source_digest(root / "user.py")

    assert (digest(1) != digest(2)) == matters
