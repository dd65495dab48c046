"""The kernel cache is only a cache: whatever happens to it, the answer is the same."""

import math
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from numba import int64, njit
from numba.core.registry import CPUDispatcher

from sparsephase.theory import jit_cache, jit_linking
from sparsephase.theory.jit import NotCompiled, without_compiling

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
    assert not found and not [
        path for path in cache.rglob("*") if path.is_file() and path.stat().st_size
    ]


def test_another_processor_has_another_folder(cache):
    script = cache.parent / "other.py"
    script.write_text(SOURCE + "assert double(1) == 2")
    subprocess.run(
        [sys.executable, script], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True
    )
    (theirs,) = cache.iterdir()
    assert theirs.name.startswith("generic") and list(theirs.rglob("*.nbc"))
    assert jit_cache.kernel_folder() != theirs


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
        monkeypatch.setattr(jit_cache, "_PACKAGE", root)
        return jit_cache.source_digest(root / "user.py")

    assert (digest(1) != digest(2)) == matters


TREE = """import math
from sparsephase.theory.jit import by_type, in_kernels, kernel
from sparsephase.theory.roots import root_finder

@in_kernels()
def power(x, n):
    return x**n

@kernel
def square(x, y):
    return power(x, 2) - y

@kernel
def cube(x, y):
    return power(x, n=3) - y

@kernel
def log(x):
    return math.log(x)

@by_type(lambda x, y: square if "int" in x.name.lower() else cube)
def either(x, y):
    return (square if isinstance(x, int) else cube)(x, y)

@kernel
def both():
    return either(2, 0.0), either(2.0, 0.0)

square_root, cube_root = root_finder(square, 1e-12), root_finder(cube, 1e-12)
"""


def tree(cache, package="sparsephase.theory"):
    (file := cache.parent / "tree.py").write_text(TREE)
    return SimpleNamespace(**runpy.run_path(str(file), run_name=f"{package}.tree"))


def roots(found):
    return [find(0.0, -64.0, 9.0, 17.0, 64.0) for find in (found.square_root, found.cube_root)]


def test_only_what_python_calls_is_saved_and_a_factorys_kernels_are_told_apart(cache, monkeypatch):
    monkeypatch.setattr(jit_linking, "_SMALL", 0)  # as if all parts were large
    first, second = tree(cache), tree(cache)
    assert roots(first) == roots(second) == pytest.approx([8, 4])
    assert len(list(cache.rglob("*.nbc"))) == 2 and second.cube_root.stats.cache_hits
    assert len(first.power._part.overloads) == 1 and first.power(2, 70) == 2**70
    assert njit(_calling(first.cube))(2.0) == 7


def test_a_kernel_is_chosen_by_type_whether_compiled_or_interpreted(cache):
    with without_compiling(60):
        assert tree(cache).both() == (4, 8)
    assert tree(cache).both() == (4, 8)


def _calling(function):
    return lambda x: function(x, 1.0)


def test_theory_is_interpreted_for_a_while_and_loaded_once_it_is_on_disk(cache):
    with without_compiling(60):
        assert roots(tree(cache)) == pytest.approx([8, 4])
        with pytest.raises(NotCompiled):
            tree(cache).log(0.0)  # −∞ when compiled
        with pytest.raises(NotCompiled):
            tree(cache, "sparsephase.solvers").log(1.0)
    with without_compiling(-1), pytest.raises(NotCompiled):
        tree(cache).log(1.0)
    assert not list(cache.rglob("*.nbc")) and tree(cache).log(1.0) == 0
    with without_compiling(-1):
        assert tree(cache).log(0.0) == -math.inf


def test_a_second_process_waits_for_the_first_and_loads_its_kernel(cache):
    other = runpy.run_path(str(cache.parent / "toy.py"))["double"]
    with ThreadPoolExecutor() as pool:
        with other._cache.turn((int64,)):
            assert jit_cache.someone_is_compiling()
            waiting = pool.submit(loaded, cache)
            CPUDispatcher.compile(other, (int64,))
        assert waiting.result() and not jit_cache.someone_is_compiling()


def test_kernels_that_came_with_the_installation_are_loaded(cache, monkeypatch):
    assert not loaded(cache)
    (cache.parent / "share").mkdir()
    cache.rename(cache.parent / "share" / "sparsephase")
    monkeypatch.setattr(sys, "prefix", str(cache.parent))
    assert loaded(cache) and not cache.exists()
