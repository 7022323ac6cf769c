"""Opening a knowledge base's file, and choosing its reader."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from kg_build.knowledge.importing.rdf_readers import RDF_READERS, read_json_ld
from kg_build.knowledge.importing.reading import AddTriple, UnreadableError
from kg_build.knowledge.importing.wikidata_dumps import read_dump
from newsdata.errors import NewskgError

DECOMPRESSORS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
JSON_EXTENSIONS = (".json", ".ndjson", ".jsonl")
JSON_LD_KEYWORD = re.compile(rb'"@(?:context|id|graph|type)"\s*:')
BUFFER_BYTES = 1 << 16


def read_triples(path: Path, add: AddTriple) -> None:
    """Pass each triple of a file to `add`, or say what is wrong with the file and where."""
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    inner = path.with_suffix("") if decompress else path
    extension = inner.suffix.lower()
    if extension not in RDF_READERS and extension not in JSON_EXTENSIONS:
        raise NewskgError(
            f"{path}: cannot tell the format from the name. Give RDF "
            f"({', '.join(RDF_READERS)}) or a Wikidata dump ({', '.join(JSON_EXTENSIONS)}), "
            f"plain or compressed ({', '.join(DECOMPRESSORS)})."
        )
    # Relative IRIs resolve against the name alone, so they do not depend on the file's folder.
    base_iri = f"file:///{quote(inner.name, errors='replace')}"
    try:
        with (decompress or open)(path, "rb") as file:
            stream = io.BufferedReader(_Checked(file), BUFFER_BYTES)
            if stream.peek().startswith(codecs.BOM_UTF8):
                stream.read(len(codecs.BOM_UTF8))
            if extension in RDF_READERS:
                RDF_READERS[extension](stream, base_iri, add)
            elif JSON_LD_KEYWORD.search(stream.peek()):
                read_json_ld(stream, base_iri, add)
            else:
                read_dump(stream, path.name, add)
    except UnreadableError as error:
        where = f"{path}, line {error.line}" if error.line else path
        raise NewskgError(f"{where}: {error.cause.rstrip('.')}. Nothing was imported.") from error


class _Checked(io.RawIOBase):
    """Tells a failure to read, such as a damaged archive, from a failure to write the result."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file: Any = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._file.readinto1(buffer))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise UnreadableError(f"cannot be read ({error}). Fetch or copy it again") from error
