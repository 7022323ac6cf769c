"""Reads RDF/XML, TriX, N3 and HexTuples with rdflib, without keeping the triples in memory.

Python's XML parser does not load external entities, and refuses entities that expand without limit.
"""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from xml.sax import SAXParseException
from xml.sax.expatreader import ExpatParser

import rdflib
from rdflib.exceptions import ParserError
from rdflib.parser import InputSource, Parser
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler
from rdflib.plugins.parsers.trix import TriXHandler
from rdflib.plugins.stores.memory import Memory

from kg_build.knowledge.importing.reading import (
    AddTriple,
    BadFileError,
    not_utf8,
    read_whole,
    too_deep,
)
from kg_build.knowledge.vocabulary import RDF, XSD

NAMES = {"xml": "RDF/XML", "trix": "TriX", "n3": "N3", "hext": "HexTuples"}
POSITION = re.compile(r"^.*?:(\d+):\d+: ")


def read(syntax: str, stream: IO[bytes], base_iri: str, add: AddTriple) -> None:
    source = InputSource(base_iri)
    source.setPublicId(base_iri)
    source.setByteStream(io.BytesIO(read_whole(stream)) if syntax == "n3" else stream)
    invalid = f"not valid {NAMES[syntax]}"
    try:
        with _quiet():
            _parse(syntax, source, rdflib.Graph(_ForwardingStore(add)))
    except SAXParseException as error:
        raise BadFileError(f"{invalid} ({error.getMessage()})", error.getLineNumber()) from error
    except BadSyntax as error:
        # The rest of the message quotes the file's bytes.
        reason = error.message.partition("Bad syntax (")[2].partition(") at ^ in:")[0]
        raise BadFileError(f"{invalid} ({reason or error.message})", error.lines + 1) from error
    except ParserError as error:
        line = int(found[1]) if (found := POSITION.match(error.msg)) else None
        raise BadFileError(f"{invalid} ({POSITION.sub('', error.msg)})", line) from error
    except UnicodeDecodeError as error:
        raise not_utf8(error) from error
    except RecursionError as error:
        raise too_deep() from error
    except (BadFileError, OSError, MemoryError):
        raise
    except Exception as error:
        # On malformed input these parsers also raise IndexError, AssertionError and Exception.
        raise BadFileError(f"{invalid} ({error})") from error


def _parse(syntax: str, source: InputSource, graph: rdflib.Graph) -> None:
    if syntax in ("xml", "trix"):
        parser = _BufferedXmlParser(namespaceHandling=1)
        handler: Any = RDFXMLHandler(graph) if syntax == "xml" else TriXHandler(graph.store)
        parser.setContentHandler(handler)
        parser.parse(source)
    else:
        rdflib.plugin.get(syntax, Parser)().parse(source, graph)


class _BufferedXmlParser(ExpatParser):
    """Gives text to rdflib in large pieces.

    By default each XML entity is a piece, and rdflib joins the pieces in quadratic time.
    """

    _parser: Any

    def reset(self) -> None:
        super().reset()
        self._parser.buffer_text = True
        self._parser.buffer_size = 1 << 20


class _ForwardingStore(Memory):
    """An rdflib store that passes each triple to a callback and stores nothing."""

    def __init__(self, add: AddTriple) -> None:
        super().__init__()
        self._add = add

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        # Skip N3's rules and the triples inside its formulas: the file does not assert them.
        terms = (rdflib.URIRef, rdflib.BNode, rdflib.Literal)
        if quoted or not all(isinstance(term, terms) for term in triple):
            return
        subject, predicate, value = (
            f"_:{term}" if isinstance(term, rdflib.BNode) else str(term) for term in triple
        )
        if isinstance(literal := triple[2], rdflib.Literal):
            language = literal.language.lower() if literal.language else None
            datatype = literal.datatype or (RDF + "langString" if language else XSD + "string")
            self._add(subject, predicate, value, language, str(datatype))
        else:
            self._add(subject, predicate, value)


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence rdflib, which logs a traceback for each odd literal and warns about its own calls."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
