# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""More definitions as in helpers.py, for the ops that make a table of their own.

A reproducer gets its imports from that file, which must have each of these.
"""

# mypy: disable-error-code="import-not-found,import-untyped"

import json
from pathlib import Path
from typing import Any
from uuid import uuid4

import lance
import pyarrow as pa
import pyarrow.compute as pc
from helpers import numbers_and_texts
from lance import DatasetBasePath
from lance import LanceOperation
from lance.dataset import VectorSearchQuery
from lance.file import LanceFileSession
from lance.fragment import DataFile
from lance.fragment import FragmentMetadata
from lance.indices import IndicesBuilder
from lance.indices import IvfModel
from lance.indices import PqModel
from lance.query import BooleanQuery
from lance.query import MatchQuery
from lance.query import Occur
from lance.query import PhraseQuery


def hybrid_hits(
    count: int, indexed: int, k: int, searches_text: bool, prefilter: bool
) -> list[int]:
    texts = ["red fox", "blue fox", "red hen"]
    table = numbers_and_texts([(n, texts[n % 3]) for n in range(count)])
    ds = lance.write_dataset(table[:indexed], "memory://")
    if indexed:
        ds.create_scalar_index("s", "INVERTED")
        ds.create_index("v", "IVF_FLAT", num_partitions=1)
    ds.insert(table[indexed:])
    word, near = MatchQuery("fox", "s"), {"column": "v", "q": [0.0, 0.0], "k": k}
    if searches_text:
        test = VectorSearchQuery(**near)
        found = ds.to_table(full_text_query=word, filter=test, prefilter=prefilter)
    else:
        found = ds.to_table(nearest=near, filter=word, prefilter=prefilter)
    return sorted(found["n"].to_pylist())


def hits_in_two_copies(
    texts: list[str], params: str, optimize: bool, queries: list[str]
) -> list[list[int]]:
    kind = pa.json_() if texts[0].startswith("{") else pa.string()
    table = pa.table({"s": pa.array(texts, kind)})
    ds = lance.write_dataset(table, "memory://", enable_stable_row_ids=True)
    ds.create_scalar_index("s", "INVERTED", **json.loads(params))
    ds.insert(table)
    if optimize:
        ds.optimize.optimize_indices()
    found = (ds.to_table(full_text_query=query, with_row_id=True) for query in queries)
    return [sorted(hits["_rowid"].to_pylist()) for hits in found]


def hamming_clusters(
    hashes: list[int], function: str, words: int, deleted: int, threshold: int
) -> list[list[int]]:
    cells = [list(number.to_bytes(8, "little")) * words for number in hashes]
    column = pa.array(cells, pa.list_(pa.uint8(), 8 * words))
    ds = lance.write_dataset(pa.table({"hash": column}), "memory://")
    if function == "ivf_partition":
        ds.create_index("hash", "IVF_FLAT", "i", "hamming", num_partitions=1)
    if deleted:
        ds.delete(f"_rowid < {deleted}")
    # `lance.vector` wraps these, but needs tqdm, which pylance does not install.
    if function == "sample":
        found = ds._ds.hamming_clustering_for_sample("hash", None, threshold)
    elif function == "range":
        live = len(hashes) - deleted
        found = ds._ds.hamming_clustering_for_range("hash", 0, 0, live, threshold)
    else:
        found = ds._ds.hamming_clustering_for_ivf_partition("i", 0, threshold, None)
    each = found.read_all().to_pylist()
    return sorted([row["representative"], *sorted(row["duplicates"])] for row in each)


def numbered_table(folder: str, count: int, size: int, is_legacy: bool) -> Any:
    texts = ["red fox", "blue fox", "red hen"]
    table = numbers_and_texts([(n, texts[n % 3]) for n in range(count)])
    sizes = {"max_rows_per_file": size, "max_rows_per_group": size}
    version = "legacy" if is_legacy else None
    return lance.write_dataset(
        table, f"{folder}/t", data_storage_version=version, **sizes
    )


def numbers_near(ds: Any, near: dict[str, Any], **options: Any) -> list[int]:
    found = ds.scanner(nearest={"column": "v", **near}, **options).to_table()
    return sorted(found["n"].to_pylist())


def search_inverted_shards(ds: Any, deleted: int) -> list[list[int]]:
    ids, uuid = range(len(ds.get_fragments())), str(uuid4())
    options = {"name": "i", "index_uuid": uuid, "with_position": True}
    shards = [
        ds.create_index_uncommitted("s", "INVERTED", fragment_ids=[nth], **options)
        for nth in ids
    ]
    ds.merge_index_metadata(uuid, "INVERTED")
    shards[0].fragment_ids, shards[0].files = set(ids), None
    ds.commit_existing_index_segments("i", "s", shards[:1])
    ds.delete(f"n < {deleted}")
    red, fox = MatchQuery("red", "s"), MatchQuery("fox", "s")
    both = BooleanQuery([(Occur.MUST, red), (Occur.MUST_NOT, fox)])
    queries = [fox, PhraseQuery("red fox", "s"), both]
    found = (ds.to_table(full_text_query=query, fast_search=True) for query in queries)
    return [sorted(hits["n"].to_pylist()) for hits in found]


def flat_segments(ds: Any, metric: str) -> list[Any]:
    options = {"name": "i", "num_partitions": 1, "metric": metric}
    return [
        ds.create_index_uncommitted("v", "IVF_FLAT", fragment_ids=[nth], **options)
        for nth in range(len(ds.get_fragments()))
    ]


def search_vector_segments(ds: Any, deleted: int) -> list[list[int]]:
    built = flat_segments(ds, "l2")
    ds.commit_existing_index_segments("i", "v", built)
    ds.delete(f"n < {deleted}")
    live = (built[fragment.fragment_id].uuid for fragment in ds.get_fragments())
    near = {"q": [0.0, 0.0], "k": 2}
    return [numbers_near(ds, near, index_segments=[uuid]) for uuid in live]


def search_unlike_segments(ds: Any, _: int) -> None:
    built = flat_segments(ds, "l2")
    built[1] = flat_segments(ds, "dot")[1]
    ds.commit_existing_index_segments("i", "v", built)


def points(heights: Any) -> pa.Array:
    return pa.array([[0, height] for height in heights], pa.list_(pa.float32(), 2))


def write_partitions(ds: Any) -> str:
    every, uri = ds.to_table(with_row_id=True), f"{ds.uri}-partitions"
    parts = pc.bit_wise_and(every["n"], 1).cast(pa.uint32())
    lance.write_dataset(pa.table({"row_id": every["_rowid"], "partition": parts}), uri)
    return uri


def rows_by_partition(ds: Any, deleted: int) -> list[list[int]]:
    ds.delete(f"n < {deleted}")
    probes = {"k": 2000, "minimum_nprobes": 1, "maximum_nprobes": 1}
    return [numbers_near(ds, {"q": [0.0, height], **probes}) for height in (0.0, 1e3)]


def search_precomputed_partitions(
    ds: Any, deleted: int, version: str = "V3"
) -> list[list[int]]:
    ds.create_index(
        "v",
        "IVF_PQ",
        num_partitions=2,
        num_sub_vectors=1,
        ivf_centroids=points([0, 1000]),
        pq_codebook=points(range(256)),
        precomputed_partition_dataset=write_partitions(ds),
        index_file_version=version,
    )
    return rows_by_partition(ds, deleted)


def search_legacy_partitions(ds: Any, deleted: int) -> list[list[int]]:
    return search_precomputed_partitions(ds, deleted, "Legacy")


def search_shuffled_vectors(ds: Any, deleted: int) -> list[list[int]]:
    ivf, codes = IvfModel(points([0, 1000]), "l2"), PqModel(1, points(range(256)))
    builder, work = IndicesBuilder(ds, "v"), f"{ds.uri}-work"
    builder.transform_vectors(ivf, codes, f"{work}/coded", None, write_partitions(ds))
    files = builder.shuffle_transformed_vectors(["coded"], work, ivf)
    builder.load_shuffled_vectors(files, work, ivf, codes)
    return rows_by_partition(lance.dataset(ds.uri), deleted)


def counting_blobs(sizes: list[Any]) -> list[Any]:
    return [
        None if size is None else bytes(at % 251 for at in range(nth, nth + size))
        for nth, size in enumerate(sizes)
    ]


def blob_table(folder: str, cells: list[Any], **options: Any) -> Any:
    table = pa.table({"b": lance.blob_array(cells)})
    return lance.write_dataset(
        table, f"{folder}/t", data_storage_version="2.2", **options
    )


def blobs_via_sidecars(folder: str, blobs: list[Any]) -> Any:
    ds, cells = blob_table(folder, []), lance.BlobDescriptorArrayBuilder("b")
    files = LanceFileSession(f"{ds.uri}/data")
    for number, blob in enumerate(blobs, 1):
        if blob is None:
            cells.append_null()
        elif len(blob) <= 4:
            cells.append_inline(blob)
        elif len(blob) <= 64:
            pack = files.open_packed_blob_writer("f.lance", number)
            pack.write_blobs(pa.array([b"another", blob]))
            cells.append(pack.finish()[1])
        else:
            file = files.open_dedicated_blob_writer("f.lance", number)
            file.write(blob)
            cells.append(file.finish())
    columns = pa.schema([cells.field])
    with files.open_writer("f.lance", schema=columns, version="2.2") as writer:
        writer.write_batch(pa.record_batch([cells.finish()], schema=columns))
    fragment = FragmentMetadata(0, [DataFile.create(ds, "f.lance")], len(blobs))
    return lance.LanceDataset.commit(ds, LanceOperation.Append([fragment]), 1)


def blobs_via_external_base(folder: str, blobs: list[Any]) -> Any:
    base, uris = Path(folder, "base"), list(blobs)
    base.mkdir()
    for nth, blob in enumerate(blobs):
        if blob is not None:
            (base / str(nth)).write_bytes(blob)
            uris[nth] = (base / str(nth)).as_uri()
    bases = [DatasetBasePath(base.as_uri(), name="base", id=1)]
    return blob_table(folder, uris, max_rows_per_file=2, initial_bases=bases)


def blobs_in(ds: Any, compacts: bool, step: Any) -> list[Any]:
    if compacts:
        ds.optimize.compact_files()
    every = list(range(ds.count_rows()))
    if step is None:
        found = ds.read_blobs("b", indices=every, preserve_order=False)
        return [blob for _, blob in sorted(found)]
    return [
        None
        if file is None
        else b"".join(file.read(step) for _ in range(file.size() // step + 1))
        for file in ds.take_blobs("b", indices=every)
    ]
