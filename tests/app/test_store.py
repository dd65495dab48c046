import os
import pickle
import sqlite3
from contextlib import closing

import diskcache
import numpy as np
import pytest
from toy_server import Roll, Square

from sparsephase.app import api
from sparsephase.app.fields import InputError
from sparsephase.app.requests import Batch
from sparsephase.app.store import trials as trials_module
from sparsephase.app.store.codec import pack, unpack
from sparsephase.app.store.shelf import Shelf
from sparsephase.app.store.store import Store
from sparsephase.app.store.uploads import upload_folder, uploads_in


def chunk(*trials):
    return pack({"trial": np.array(trials), "square": np.array(trials) ** 2})


def test_arrays_survive_packing_whatever_their_type_and_layout():
    rng = np.random.default_rng(0)
    arrays = {
        "scalar": np.array(1.5),
        "odd bytes": np.array([True, False, True]),
        "column-major": np.asfortranarray(rng.normal(size=(3, 5))),
        "strided": rng.integers(9, size=20, dtype=np.int16)[::3],
        "empty": np.empty((0, 4), np.float32),
        "text\nα": np.array(["λ", "two\nlines", ""]),
        "not finite": np.array([np.nan, -np.inf]),
    }
    back = unpack(pack(arrays))
    assert list(back) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array, strict=True)
        assert back[name].flags.aligned and back[name].flags.writeable


def test_objects_are_neither_packed_nor_unpacked():
    with pytest.raises(TypeError, match="only numbers and text"):
        pack({"x": np.array([{}])})
    with pytest.raises(ValueError, match="OBJECT"):
        unpack(b'[["x","|O",[1]]]\n' + bytes(8))


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    with diskcache.Cache(tmp_path / "shelf") as plain:
        plain["small"], plain["large"], plain[("a", "tuple")] = [1], list(range(10**5)), b""
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_: pytest.fail("unpickled"))
    shelf = Shelf(tmp_path / "shelf")
    keys = shelf.keys()
    assert [shelf.get(key) for key in keys] == [None] * 3


@pytest.mark.parametrize("size", [100, 100_000], ids=["in the database", "in a file"])
def test_a_truncated_value_reads_as_missing(tmp_path, size):
    shelf = Shelf(tmp_path / "shelf")
    shelf.put("key", bytes(size))
    assert shelf.get("key") == bytes(size)
    for file in shelf.folder.rglob("*.val"):
        os.truncate(file, size // 2)
    with closing(sqlite3.connect(shelf.folder / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = substr(value, 1, 50)")
    assert shelf.get("key") is None


def test_a_database_damaged_past_its_header_is_set_aside_for_every_user(tmp_path):
    with diskcache.Cache(tmp_path / "shelf") as plain:
        for index in range(300):
            plain[str(index)] = bytes(1000)
    database = tmp_path / "shelf" / "cache.db"
    content = database.read_bytes()
    database.write_bytes(content[:40960] + b"\xff" * (len(content) - 40960))
    first, second = Shelf(database.parent), Shelf(database.parent)
    second.volume()
    assert first.get("299") is None
    first.put("new", b"value")
    assert second.get("new") == b"value"
    assert len(list(tmp_path.glob("shelf.corrupt-*/cache.db"))) == 1


def test_only_curves_are_evicted(tmp_path):
    small, store = Shelf(tmp_path / "curves", evict_above=10**6), Store(tmp_path)
    for index in range(100):
        small.put(str(index), bytes(40_000))
    assert small.get("0") is None and small.get("99") and small.volume() < 1.2e6
    for shelf in (store.trials.shelf, store.records.shelf):
        shelf.put("key", b"")
        with diskcache.Cache(shelf.folder) as plain:
            assert plain.eviction_policy == "none"


def test_trials_come_back_in_order_and_once_however_they_were_stored(tmp_path):
    writer, reader, roll = Store(tmp_path).trials, Store(tmp_path).trials, Roll()
    assert list(reader.read(Batch(roll, 5))) == ["trial"]
    rng, stored = np.random.default_rng(1), set()
    for _ in range(20):
        new = rng.choice(60, 4, replace=False).tolist()
        writer.append([(roll.key, chunk(*new))])
        stored.update(new)
        arrays = reader.read(Batch(roll, 40))
        assert arrays["trial"].tolist() == sorted(trial for trial in stored if trial < 40)
        assert (arrays["square"] == arrays["trial"] ** 2).all()
        arrays["square"][:] = -1  # A caller's changes must not reach the next one.


def test_a_reader_notices_that_trials_were_deleted_and_begun_again(tmp_path):
    writer, reader, roll = Store(tmp_path).trials, Store(tmp_path).trials, Roll()
    writer.append([(roll.key, chunk(0, 1))])
    assert reader.read(Batch(roll, 9))["trial"].tolist() == [0, 1]
    writer.delete(roll.key)
    writer.append([(roll.key, chunk(4, 5))])
    assert reader.read(Batch(roll, 9))["trial"].tolist() == [4, 5]


def test_a_reader_remembers_a_bounded_amount(tmp_path, monkeypatch):
    monkeypatch.setattr(trials_module, "MEMO_BYTES", 50_000)
    trials = Store(tmp_path).trials
    trials.append([(str(key), chunk(key)) for key in range(100)])
    assert [trials.stored(str(key))["trial"][0] for key in range(100)] == list(range(100))
    assert len(trials._memos) < 15


def test_a_deleted_upload_leaves_no_byte_behind(tmp_path):
    store, secret = Store(tmp_path), b"a patient's name"
    upload = store.uploads.create("ann")
    (store.uploads.folder("ann", upload) / "table").write_bytes(secret)
    store.keep_curve("curve", secret, upload)
    store.trials.append([("small", secret), ("large", secret * 10**4)], upload)
    store.trials.append([("public", chunk(1))])
    store.delete_upload(upload)
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and secret in path.read_bytes()
    ]
    assert store.trials.stored("public")["trial"].tolist() == [1]


@pytest.mark.parametrize("upload", ["", "..", "../trials", "0" * 32, None])
def test_only_an_uploads_own_id_gives_a_folder(tmp_path, upload):
    uploads = Store(tmp_path).uploads
    uploads.create("ann")
    for find in (upload_folder, lambda upload: uploads.folder("ann", upload)):
        with uploads_in(uploads.root), pytest.raises(InputError, match="Upload it again"):
            find(upload)


def test_a_request_finds_only_the_uploads_of_the_store_that_runs_it(tmp_path):
    uploads = Store(tmp_path / "one").uploads
    square = Square(x=2, upload=uploads.create("ann"))
    (uploads.folder("ann", square.upload) / "table").write_text("10")
    with pytest.raises(InputError, match="Upload it again"):
        api.calculate(square, tmp_path / "other")
    assert api.calculate(square, tmp_path / "one")["square"] == 14


def test_other_accounts_cannot_read_the_store(tmp_path):
    assert Store(tmp_path).folder.stat().st_mode & 0o077 == 0
