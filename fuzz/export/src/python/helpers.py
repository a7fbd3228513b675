# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""The imports and definitions that a Python reproducer may need.

The exporter copies only those that a script uses. So each import binds one name, on one
line, and two blank lines part the definitions. interactive/assertion.rs knows the
assertions by their text.
"""

# Some imports serve only the generated code, and the linters run without pylance.
# ruff: noqa: F401
# mypy: disable-error-code="import-not-found,import-untyped"

import json
import os
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from math import inf
from math import nan
from pathlib import Path
from typing import Any
from uuid import uuid4

import lance
import lance_namespace
import pyarrow as pa
import pyarrow.compute as pc
from lance import DatasetBasePath
from lance import LanceOperation
from lance.dataset import ColumnOrdering
from lance.dataset import VectorSearchQuery
from lance.file import LanceFileReader
from lance.file import LanceFileSession
from lance.file import LanceFileWriter
from lance.fragment import DataFile
from lance.fragment import FragmentMetadata
from lance.fragment import write_fragments
from lance.indices import IndexConfig
from lance.indices import IndicesBuilder
from lance.indices import IvfModel
from lance.indices import PqModel
from lance.namespace import DirectoryNamespace
from lance.optimize import Compaction
from lance.query import BooleanQuery
from lance.query import BoostQuery
from lance.query import CombinedFieldsQuery
from lance.query import DocumentGranularity
from lance.query import FullTextOperator
from lance.query import MatchQuery
from lance.query import MinHashQuery
from lance.query import MultiMatchQuery
from lance.query import Occur
from lance.query import PhraseQuery
from lance.schema import LanceSchema


def hide(array: pa.Array, valid: list[bool]) -> pa.Array:
    """Makes cells NULL, and leaves their values where they are."""
    buffers = [pa.array(valid).buffers()[1], *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers)


BLOBS = tempfile.TemporaryDirectory()


def external(data: bytes) -> str:
    file = Path(BLOBS.name, str(len(list(Path(BLOBS.name).iterdir()))))
    file.write_bytes(data)
    return file.as_uri()


def rows(table: pa.Table) -> list[str]:
    """As text, which sorts, and in which NaN equals NaN."""
    table.validate(full=True)
    return [repr(row) for row in table.to_pylist()]


def plain(cell: pa.Scalar) -> object:
    """Times stay numbers, since datetime cannot hold them all."""
    if not cell.is_valid:
        return None
    if pa.types.is_struct(cell.type):
        return [plain(field) for field in cell.values()]
    if pa.types.is_nested(cell.type):
        return [plain(item) for item in cell.values]
    return cell.value if pa.types.is_temporal(cell.type) else cell.as_py()


def rows_with_times(table: pa.Table) -> list[str]:
    """As text, which sorts, and in which NaN equals NaN."""
    table.validate(full=True)
    return [repr([plain(cell) for cell in row]) for row in zip(*table.columns)]


def declared(ds: lance.LanceDataset) -> pa.Schema:
    """The schema, with one of the two forms that Lance may give a blob's storage."""

    def plain(field: pa.Field) -> pa.Field:
        if isinstance(field.type, lance.blob.BlobType):
            return field.with_type(lance.blob.BlobType())
        if pa.types.is_struct(field.type):
            return field.with_type(pa.struct(map(plain, field.type)))
        if pa.types.is_list(field.type):
            return field.with_type(pa.list_(plain(field.type.value_field)))
        if pa.types.is_large_list(field.type):
            return field.with_type(pa.large_list(plain(field.type.value_field)))
        return field

    return pa.schema(map(plain, ds.schema), ds.schema.metadata)


def look_up(fragment: lance.LanceFragment, lookup: pa.Table) -> dict[int, int]:
    """Where in the lookup each row's key is, by the row's offset."""
    live = fragment.to_table(with_row_address=True)
    found = pc.index_in(live[lookup.column_names[0]], lookup.column(0)).to_pylist()
    offsets = [address % 2**32 for address in live["_rowaddr"].to_pylist()]
    return {offset: at for offset, at in zip(offsets, found) if at is not None}


def patched(fragment: lance.LanceFragment, lookup: pa.Table) -> pa.Table:
    """Each physical row, from the lookup or as it was. A deleted one is as the first."""
    live, new = fragment.to_table(with_row_address=True), lookup.remove_column(0)
    addresses = live["_rowaddr"].to_pylist()
    picks = {address % 2**32: row for row, address in enumerate(addresses)}
    for offset, at in look_up(fragment, lookup).items():
        picks[offset] = len(live) + at
    both = pa.concat_tables([live.select(new.column_names).cast(new.schema), new])
    first = picks[min(picks)]
    return both.take([picks.get(row, first) for row in range(fragment.physical_rows)])


def data_file(ds: lance.LanceDataset, root: str, table: pa.Table, version: str) -> Any:
    name = uuid4().hex + ".lance"
    with LanceFileWriter(f"{root}/data/{name}", version=version) as writer:
        writer.write_batch(table)
    return DataFile.create(ds, name)


def numbered(table: pa.Table, column: str) -> list[tuple[int, str]]:
    """Each row's number in a system column, and its own cells as text."""
    own = [name for name in table.column_names if not name.startswith("_row")]
    return list(zip(table[column].to_pylist(), rows(table.select(own))))


def assert_ids(
    table: pa.Table, expected: list[str], past: pa.Table, origins: list[Any]
) -> None:
    """The first rows have the ids of their origins. The others have new ones."""
    known, actual = dict(numbered(past, "_rowid")), numbered(table, "_rowid")
    assert len(dict(actual)) == len(actual), "rows share an id"
    found = Counter((row, known.get(number)) for number, row in actual)
    assert found == Counter(zip(expected, origins + [None] * len(expected))), found


def assert_versions(
    actual: pa.Table, column: str, expected: list[str], runs: list[tuple[int, int, int]]
) -> None:
    """Each run is a number of the expected rows, and their first and last version."""
    spans = [(first, last) for count, first, last in runs for _ in range(count)]
    allowed: dict[str, list[tuple[int, int]]] = {}
    for row, span in sorted(zip(expected, spans), key=lambda pair: pair[1][1]):
        allowed.setdefault(row, []).append(span)
    for version, row in sorted(numbered(actual, column)):
        fit = next(((a, b) for a, b in allowed[row] if a <= version <= b), None)
        assert fit, (column, version, row)
        allowed[row].remove(fit)


def assert_near_duplicates(
    actual: pa.Table, candidates: pa.Table, bounds: list[tuple[float, float, bool]]
) -> None:
    """Each candidate has bounds on its distance, and may be owed as a hit."""
    allowed = list(zip(rows(candidates), bounds))
    distances = actual["_distance"].to_pylist()
    assert distances == sorted(distances), distances
    for row, distance in zip(rows(actual.drop_columns("_distance")), distances):
        matches = [limits for candidate, limits in allowed if candidate == row]
        assert matches and matches[0][0] <= distance <= matches[0][1], (row, distance)
        allowed.remove((row, matches[0]))
    assert not any(is_owed for _, (_, _, is_owed) in allowed), allowed


def pairs_within(
    ds: lance.LanceDataset, column: str, most: float, **options: int
) -> dict[tuple[int, int], float]:
    """The distance of each pair, by its row ids in rising order."""
    # lance.vector.find_duplicate_pairs makes this call, but its module needs tqdm.
    found = ds._ds.find_duplicate_pairs(column, most, **options).read_all().to_pydict()
    pairs = {(min(a, b), max(a, b)): d for a, b, d in zip(*found.values()) if a != b}
    assert len(pairs) == len(found["distance"]), found
    return pairs


def assert_pair_distances(
    pairs: dict[tuple[int, int], float],
    scanned: pa.Table,
    vectors: list[object],
    bounds: dict[tuple[int, ...], tuple[float, float]],
) -> list[int]:
    """Bounds go by the positions of two vectors. Returns the ids that have a vector."""
    live = {}
    for row_id, cell in zip(scanned["_rowid"].to_pylist(), scanned[0].to_pylist()):
        if cell is not None:
            live[row_id] = vectors.index(cell) if cell in vectors else -1
    for (a, b), distance in pairs.items():
        assert a in live and b in live, (a, b)
        least, most = bounds.get(tuple(sorted([live[a], live[b]])), (-inf, inf))
        assert least <= distance <= most, (a, b, distance)
    return [row_id for row_id in live if live[row_id] >= 0]


def assert_partitions_paired(
    pairs: dict[tuple[int, int], float], usable: list[int], statistics: Any
) -> None:
    """The pairs join all usable row ids of each partition."""
    groups = {
        tuple(b for b in usable if a == b or (min(a, b), max(a, b)) in pairs)
        for a in usable
    }
    assert sum(map(len, groups)) == len(usable), groups
    partitions = [part.get("num_partitions", 0) for part in statistics["segments"]]
    assert len(groups) <= sum(partitions), groups


def stored_files(uri: str) -> set[Path]:
    files = Path(uri.removeprefix("file://")).rglob("*")
    return {file for file in files if file.is_file() and "_mem_wal/" not in str(file)}


def back_date(uri: str) -> None:
    """Makes every file eight days older."""
    for file in stored_files(uri):
        earlier = file.stat().st_mtime - 8 * 86_400
        os.utime(file, (earlier, earlier))


def listed_refs(ds: lance.LanceDataset) -> list[str]:
    refs = []
    for name, branch in ds.branches.list().items():
        refs.append(f"branch {name} of {branch['parent_branch'] or 'main'}")
    for name, tag in ds.tags.list().items():
        refs.append(f"tag {name} on {tag['branch'] or 'main'}")
    return sorted(refs)


def version_numbers(ds: lance.LanceDataset) -> set[int]:
    return {version["version"] for version in ds.versions()}


def pinned_versions(ds: lance.LanceDataset, branch: Any) -> tuple[set[int], set[int]]:
    """The tagged versions of this branch, and those from which another starts."""
    tags, others = ds.tags.list().values(), ds.branches.list().values()
    tagged = {tag["version"] for tag in tags if tag["branch"] == branch}
    children = [other for other in others if other["parent_branch"] == branch]
    return tagged, {child["parent_version"] for child in children}


def own_data_files(ds: lance.LanceDataset, uri: str, branch: Any) -> set[Path]:
    """The data files that this version names in the branch's own folder."""
    root = Path(uri.removeprefix("file://"), *(["tree", branch] if branch else []))
    files = [file for fragment in ds.get_fragments() for file in fragment.data_files()]
    return {root / "data" / file.path for file in files if file.base_id is None}


def clean_and_check(
    ds: lance.LanceDataset, uri: str, branch: Any, **policy: Any
) -> None:
    """Cleans up, and compares what is removed with the policy and with a dry run."""
    files, before = stored_files(uri), sorted(version_numbers(ds))
    named = {
        number: files & own_data_files(ds.checkout_version(number), uri, branch)
        for number in before
    }
    dry_run = ds.explain_cleanup_old_versions(
        include_files=True, max_files=1 << 30, **policy
    )
    assert stored_files(uri) == files, "a dry run removes nothing"
    stats = ds.cleanup_old_versions(**policy)
    gone, listed = files - stored_files(uri), version_numbers(ds)

    tagged, roots = pinned_versions(ds, branch)
    selected = set(policy.get("versions") or before[: -policy["retain_versions"]])
    selected.discard(ds.version)
    must_refuse_tagged = policy.get("error_if_tagged_old_versions", True)
    assert not (selected & tagged and must_refuse_tagged), tagged
    assert set(before) - (selected - tagged) <= listed, listed
    assert listed <= set(before) - (selected - tagged - roots), listed
    needed = {file for number in listed for file in named[number]}
    assert not needed & gone, f"listed versions have lost {needed & gone}"
    left = {file for own in named.values() for file in own} - needed - gone
    assert not left, f"removed versions have left {left}"
    assert {Path("/", file.path) for file in dry_run.candidate_files} == gone, gone
    assert repr(dry_run.stats) == repr(stats), (dry_run.stats, stats)


def check_automatic_cleanup(
    ds: lance.LanceDataset,
    branch: Any,
    before: set[int],
    interval: int,
    retained: Any = None,
) -> None:
    """`retained` is None if the config selects no version."""
    made = range(max(before) + 1, ds.version + 1)
    cleaning = max((number for number in made if number % interval == 0), default=0)
    every, listed = before | set(made), version_numbers(ds)
    tagged, roots = pinned_versions(ds, branch)
    for number in every:
        newer = sum(number < other <= cleaning for other in every)
        if number in tagged or retained is None or newer < retained:
            assert number in listed, f"version {number} is gone"
        elif newer > 1 and number not in roots:
            assert number not in listed, f"version {number} is still listed"


def one_empty_batch(schema: pa.Schema) -> pa.RecordBatchReader:
    """An empty table has no batch, and Lance would then take the dataset's schema."""
    batch = pa.RecordBatch.from_pylist([], schema)
    return pa.RecordBatchReader.from_batches(schema, [batch])


def delete_in_fragments(
    ds: lance.LanceDataset, predicate: str, by_offset: bool
) -> tuple[list[Any], list[int]]:
    """The fragments that have lost some rows, and the ids of those that have none left."""
    updated, gone = [], []
    for fragment in ds.get_fragments():
        if by_offset:
            found = fragment.to_table(
                columns=[], filter=predicate, with_row_address=True
            )
            if not found:
                continue
            addresses = found["_rowaddr"].to_pylist()
            rest = fragment.delete_rows(address % 2**32 for address in addresses)
        else:
            rest = fragment.delete(predicate)
        if rest is None:
            gone.append(fragment.fragment_id)
        elif rest.num_deletions > fragment.num_deletions:
            updated.append(rest)
    return updated, gone


def looked_up(
    batch: pa.RecordBatch,
    lookup: pa.Table,
    schema: pa.Schema,
    on: str,
    struct: Any = None,
) -> pa.RecordBatch:
    """The lookup's value for each row, as a column or as a field of the struct column."""
    found = pc.index_in(batch[on], lookup.column(0))
    values = lookup.column(1).chunk(0).take(found)
    if struct is not None:
        fields, mask = [lookup.field(1)], batch[struct].is_null()
        values = pa.StructArray.from_arrays([values], fields=fields, mask=mask)
    return pa.record_batch([values], schema=schema)


def cut_blobs(whole: list[Any], span: Any) -> tuple[list[Any], Any]:
    """That span of each blob, and its offset and length. Without a span, all of each."""
    if span is None:
        return whole, None
    start, end = span
    cut = [blob and blob[start:end] for blob in whole]
    return cut, [
        (min(len(blob or b""), start), len(part or b""))
        for blob, part in zip(whole, cut)
    ]


def read_blob_files(
    ds: lance.LanceDataset, column: str, by: str, selected: list[int], parts: Any
) -> list[Any]:
    files = ds.take_blobs(column, **{by: selected})
    if parts is None:
        return [None if file is None else file.readall() for file in files]
    return [
        None if file is None else file.read_range(*part)
        for file, part in zip(files, parts)
    ]


def read_shared_blob_files(
    ds: lance.LanceDataset, column: str, by: str, selected: list[int], parts: Any
) -> list[Any]:
    """Two threads read each file at once, a half each."""

    def read(file: Any, start: int, size: int) -> bytes:
        starts, sizes = [start, start + size // 2], [size // 2, size - size // 2]
        with ThreadPoolExecutor() as threads:
            return b"".join(threads.map(file.read_range, starts, sizes))

    files = ds.take_blobs(column, **{by: selected})
    return [
        file and read(file, *(parts[at] if parts else (0, file.size())))
        for at, file in enumerate(files)
    ]


def read_blobs_planned(
    ds: lance.LanceDataset, column: str, by: str, selected: list[int], parts: Any
) -> list[Any]:
    if parts is None:
        found = ds.read_blobs(column, **{by: selected}, preserve_order=True)
        return [data for _, data in found]
    requests = [(row, *part) for row, part in zip(selected, parts)]
    found = ds.read_blob_ranges(column, requests, selector=by, preserve_order=True)
    return [data for _, _, data in found]


def codebook(item: pa.DataType, length: int, size: int) -> pa.Array:
    values = pa.array([i % 17 / 2 - 4 for i in range(length)], item)
    return pa.FixedSizeListArray.from_arrays(values, size)


def last_segment(ds: lance.LanceDataset, name: str) -> Any:
    [index] = [index for index in ds.describe_indices() if index.name == name]
    return index.segments[-1].uuid


def assert_indices_have_columns(ds: lance.LanceDataset) -> None:
    for index in ds.describe_indices():
        assert "<unknown>" not in index.field_names, index


def assert_covered(ds: lance.LanceDataset, name: str, everything: bool) -> None:
    """The index covers every fragment, or else none."""
    live = {fragment.fragment_id for fragment in ds.get_fragments()}
    named = [index for index in ds.describe_indices() if index.name == name]
    segments = [segment for index in named for segment in index.segments]
    covered = live & {id for segment in segments for id in segment.fragment_ids}
    assert covered == (live if everything else set())


def assert_described(
    ds: lance.LanceDataset, name: str, kind: str, column: str, count: int
) -> None:
    [described] = [index for index in ds.describe_indices() if index.name == name]
    assert described.index_type.lower().replace("_", "") == kind, described
    assert described.fields == [ds.lance_schema.field(column).id()], described
    statistics = ds.stats.index_stats(name)
    assert statistics["num_indexed_rows"] + statistics["num_unindexed_rows"] == count, (
        statistics
    )


def assert_close(found: list[float], right: list[float], tolerance: float) -> None:
    for a, b in zip(found, right):
        assert abs(a - b) <= tolerance * (1 + abs(b)), (found, right)


def assert_true_distances(
    actual: pa.Table,
    found: list[float],
    true: dict[str, float],
    tolerance: float,
    may_not_score: bool,
) -> None:
    """Each row is at its true distance, or at infinity if it may go unscored."""
    for row, distance in zip(rows(actual), found):
        if not (may_not_score and distance == inf):
            assert not abs(distance - true[row]) > tolerance, (row, distance)


def assert_nearest(
    ranked: list[float], limits: list[float], tolerance: float, is_exact: bool
) -> None:
    """No distance is beyond the limit for its rank, nor below an exact one."""
    for rank, distance in enumerate(limits):
        assert ranked[rank] - distance <= tolerance, ranked
        if is_exact:
            assert distance - ranked[rank] <= tolerance, ranked


def with_views(table: pa.Table, positions: list[int]) -> pa.Table:
    for at in positions:
        field = table.field(at)
        view = pa.string_view() if field.type == pa.string() else pa.binary_view()
        table = table.set_column(at, field.with_type(view), table[at].cast(view))
    return table


def assert_recall(
    actual: pa.Table, truths: dict[int, float], k: int, floor: int, error: float
) -> None:
    """`truths` has the distance of each row that may be found, nearest first."""
    found = dict(zip(actual["id"].to_pylist(), actual["_distance"].to_pylist()))
    assert len(found) == k, found
    for row, distance in found.items():
        assert abs(distance - truths[row]) <= error, (row, distance, truths[row])
    recalled = len(found.keys() & list(truths)[:k])
    assert recalled >= floor, recalled


def large_batch(kind: str, size: int, ids: Any) -> pa.RecordBatch:
    """Each byte or item in row `id` is 97 + id % 26."""
    if kind in ("Binary", "Utf8"):
        cells = pa.array([bytes([97 + row % 26]) * size for row in ids], pa.binary())
        cells = cells.cast(pa.string() if kind == "Utf8" else pa.binary())
    else:
        item = pa.int32() if kind == "List" else pa.float32()
        parts = [pa.repeat(pa.scalar(97 + row % 26, item), size // 4) for row in ids]
        cells = pa.FixedSizeListArray.from_arrays(pa.concat_arrays(parts), size // 4)
        cells = cells.cast(pa.list_(item) if kind == "List" else cells.type)
    return pa.record_batch({"id": pa.array(ids, pa.int32()), "cell": cells})


def large_source(kind: str, size: int, count: int, step: int) -> pa.RecordBatchReader:
    ranges = (range(at, min(at + step, count)) for at in range(0, count, step))
    batches = (large_batch(kind, size, ids) for ids in ranges)
    schema = large_batch(kind, size, [0]).schema
    return pa.RecordBatchReader.from_batches(schema, batches)


def assert_large_column(
    ds: lance.LanceDataset, kind: str, size: int, count: int
) -> None:
    def ids_of(batch: pa.RecordBatch) -> Any:
        ids = batch["id"].to_pylist()
        assert batch["cell"].equals(large_batch(kind, size, ids)["cell"]), ids
        return ids

    ids = [row for batch in ds.to_batches() for row in ids_of(batch)]
    assert sorted(ids) == list(range(count)), len(ids)
    for batch in ds.take([count - 1, 0]).to_batches():
        ids_of(batch)


def read_damaged(
    ds: lance.LanceDataset, folder: str, nth: int, edits: Any, filters: list[str]
) -> None:
    """Damages a copy of the table. Any answer will do, and any error but a panic."""

    def survived(read: Any, *arguments: Any) -> Any:
        try:
            return read(*arguments)
        except Exception as error:
            assert "panic" not in str(error).lower(), error

    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(ds.uri.removeprefix("file://"), copy, dirs_exist_ok=True)
        paths = [path for path in Path(copy, folder).rglob("*") if path.is_file()]
        names = sorted({path.name for path in paths})
        for path in paths:
            if folder != "_indices" or path.name == names[nth % len(names)]:
                file = path.read_bytes()
                for position, edit in edits:
                    file = file and edit(file, position % len(file))
                path.write_bytes(file)
        damaged = survived(lance.dataset, copy)
        if damaged is None:
            return
        survived(damaged.to_table)
        survived(damaged.take, [0])
        for test in [None, *filters]:
            survived(damaged.count_rows, test)
        for index in survived(damaged.describe_indices) or []:
            survived(damaged.prewarm_index, index.name)
        survived(damaged.validate)


def ipc_stream(table: pa.Table) -> Any:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()


def error_of(namespace: Any, method: str, path: list[str], **more: Any) -> Any:
    """Makes a call on a namespace. A new table gets one `row`."""
    data = []
    if "row" in more:
        table = pa.table({"n": pa.array([more.pop("row")], pa.int32())})
        data.append(ipc_stream(table))
    request = getattr(lance_namespace, method.title().replace("_", "") + "Request")
    try:
        getattr(namespace, method)(request(id=path, **more), *data)
    except Exception as error:
        return error


def list_namespace(namespace: Any, path: list[str]) -> list[str]:
    """A line for each namespace, and for each table with its row."""
    lines = []
    request = lance_namespace.ListNamespacesRequest(id=path)
    for name in namespace.list_namespaces(request).namespaces:
        lines += [
            "/".join([*path, name, ""]),
            *list_namespace(namespace, [*path, name]),
        ]
    request = lance_namespace.ListTablesRequest(id=path)
    for name in namespace.list_tables(request).tables:
        request = lance_namespace.DescribeTableRequest(id=[*path, name])
        table = lance.dataset(namespace.describe_table(request).location).to_table()
        lines.append("/".join([*path, name]) + f" = {table['n'][0]}")
    return sorted(lines)


def numbers_and_texts(sent: list[Any]) -> pa.Table:
    numbers, texts = [n for n, _ in sent], [s for _, s in sent]
    vectors = pa.array([[n, 0] for n in numbers], pa.list_(pa.float32(), 2))
    return pa.table({"n": pa.array(numbers, pa.int32()), "s": texts, "v": vectors})


def send_request(namespace: Any, method: str, request: Any, sent: list[Any]) -> Any:
    """The reply as plain data. That to a query is its rows, as text."""
    table = numbers_and_texts(sent)
    if method == "write_into_namespace":
        place = {"namespace_client": namespace, "table_id": request["id"]}
        written = lance.write_dataset(table, mode="append", **place)
        return {"version": written.version}
    if method in ("describe_table_version", "batch_delete_table_versions"):
        # These take a dict. Up to pylance 14, they also return one.
        reply = getattr(namespace, method)(request)
        return reply if isinstance(reply, dict) else reply.to_dict()
    name = method.title().replace("_", "").replace("TableScalar", "Table")
    model = getattr(lance_namespace, name + "Request").from_dict(request)
    data = [ipc_stream(table)] if sent else []
    reply = getattr(namespace, method)(model, *data)
    if method == "query_table":
        found = pa.ipc.open_file(reply.data).read_all().to_pylist()
        cells = [[row[key] for key in "nsef" if key in row] for row in found]
        return [",".join(map(str, row)).replace("None", "") for row in cells]
    if method == "count_table_rows":
        return getattr(reply, "count", reply)
    if method.endswith("_exists"):
        return None
    return reply.to_dict() if hasattr(reply, "to_dict") else {}


def has_part(reply: Any, part: Any) -> bool:
    if isinstance(part, dict):
        found = (has_part(reply.get(key), inner) for key, inner in part.items())
        return isinstance(reply, dict) and all(found)
    if isinstance(part, list) and isinstance(reply, list):
        found = (any(has_part(item, inner) for item in reply) for inner in part)
        return len(reply) == len(part) and all(found)
    return bool(reply == part)


def assert_reply(
    namespace: Any, method: str, request: str, sent: list[Any], part: Any
) -> None:
    """With no `part`, the request must fail."""
    try:
        reply = send_request(namespace, method, json.loads(request), sent)
    except Exception:
        if part is None:
            return
        raise
    assert part is not None and has_part(reply, json.loads(part)), (method, reply)


def assert_files_listed(ds: lance.LanceDataset) -> None:
    tracked = ds.tracked_files().read_all().to_pylist()
    tracked = [row for row in tracked if row["version"] == ds.version]
    listed = {row["path"] for row in tracked}
    files = (file for fragment in ds.get_fragments() for file in fragment.data_files())
    assert {"data/" + file.path for file in files} <= listed, listed
    stored = set(ds.all_files().read_all()["path"].to_pylist())
    for row in tracked:
        is_own = row["base_uri"] == ds.uri and row["type"] != "transaction file"
        assert row["path"] in stored or not is_own, row


def via_analyzed(ds: lance.LanceDataset, test: Any) -> pa.Table:
    ds.scanner(filter=test).analyze_plan()
    return ds.to_table(filter=test)


def via_deleted_rows(ds: lance.LanceDataset, test: Any) -> pa.Table:
    table = ds.to_table(filter=test, with_row_id=True, include_deleted_rows=True)
    return table.filter(table["_rowid"].is_valid()).drop_columns("_rowid")


def via_sample(ds: lance.LanceDataset, _: None) -> pa.Table:
    return ds.sample(ds.count_rows())


def via_file(ds: lance.LanceDataset, test: Any, part: int) -> pa.Table:
    table = ds.to_table(filter=test)
    with tempfile.TemporaryDirectory() as root:
        path, version = f"{root}/file", ds.data_storage_version
        with LanceFileWriter(path, table.schema, version=version) as writer:
            for batch in table.to_batches(part):
                writer.write_batch(batch)
        reader, length = LanceFileReader(path), table.num_rows
        reads = [
            reader.read_range(start, min(part, length - start)).to_table()
            for start in range(0, length, part)
        ]
    return pa.concat_tables(reads or [table])


def via_other_bases(ds: lance.LanceDataset, test: Any, part: int) -> pa.Table:
    with tempfile.TemporaryDirectory() as root:
        copy = lance.write_dataset(
            ds.to_table(),
            f"{root}/copy",
            max_rows_per_file=part,
            data_storage_version=ds.data_storage_version,
            initial_bases=[DatasetBasePath(f"{root}/{name}", name) for name in "ab"],
            target_bases=["a", "b"],
        )
        if part % 2 == 0:
            copy.optimize.compact_files()
        return copy.to_table(filter=test)


def via_namespace(ds: lance.LanceDataset, test: Any) -> pa.Table:
    with tempfile.TemporaryDirectory() as root:
        namespace = DirectoryNamespace(root=root, manifest_enabled="false")
        request = lance_namespace.CreateTableRequest(id=["t"])
        namespace.create_table(request, ipc_stream(ds.to_table()))
        query = {"id": ["t"], "k": 0, "vector": {}, "filter": test}
        return pa.ipc.open_file(namespace.query_table(query).data).read_all()
