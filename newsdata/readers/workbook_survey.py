"""A pass over a workbook's XML that refuses one which would not fit in memory.

fastexcel makes room for every cell up to the farthest, and copies a shared string for each cell
that shows it, so a few kilobytes can ask for more memory than there is.
"""

import re
import zipfile
import zlib
from xml.parsers import expat

from newsdata.readers import limits
from newsdata.readers.archives import WORKBOOK, open_member
from newsdata.readers.results import UnreadableError

DAMAGED = "is not an xlsx workbook, or is damaged. Open it in a spreadsheet, and save it again."
PLACE = re.compile(r"([A-Za-z]{1,3})([0-9]{1,7})")
# A spreadsheet keeps 15 digits of a number.
LARGE = re.compile(r"[1-9][0-9]{15,}(\.[0-9]*)?|[1-9](\.[0-9]*)?[Ee]\+?(1[5-9]|[2-9][0-9])")
BROKEN = (expat.ExpatError, ValueError, LookupError, EOFError, zlib.error, zipfile.BadZipFile)


class Survey:
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.rounded: dict[str, str] = {}
        """Numbers that lost digits, as fastexcel spells them and as a spreadsheet does."""
        self._lengths: list[int] = []
        self._shown: dict[int, int] = {}
        self._cells = 0
        if WORKBOOK not in archive.namelist():
            raise UnreadableError(DAMAGED)
        for member in archive.infolist():
            if re.search(r"(?i)\.xml$|^xl/worksheets/[^/]+$", member.filename):
                self._read(archive, member)
        text = sum(self._shown.get(place, 0) * n for place, n in enumerate(self._lengths))
        limits.check_size(text, size, limits.WHOLE_BYTES)

    def _read(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._row = self._column = self._rows = self._columns = 0
        self._kind, self._text, self._length = "", "", 0
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        try:
            with open_member(archive, member) as file:
                parser.ParseFile(file)
        except BROKEN:
            raise UnreadableError(DAMAGED) from None
        self._cells += self._rows * self._columns

    def _doctype(self, *declaration: object) -> None:
        raise UnreadableError("declares a document type for XML entities, as no spreadsheet does.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, self._text = tag.rpartition(":")[2], ""
        if tag == "c":
            self._kind, self._column = attributes.get("t", "n"), self._column + 1
            if "r" in attributes:
                if not (place := PLACE.fullmatch(attributes["r"])):
                    raise UnreadableError(DAMAGED)
                self._row, self._column = int(place[2]), 0
                for letter in place[1].upper():
                    self._column = self._column * 26 + ord(letter) - ord("A") + 1
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "si":
            self._length = 0
        elif tag == "sst" and int(attributes.get("uniqueCount", 0)) > limits.SHEET_CELLS:
            raise UnreadableError(DAMAGED)

    def _characters(self, text: str) -> None:
        self._length += len(text)
        self._text = (self._text + text)[:100]

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "si":
            self._lengths.append(self._length)
        elif tag in ("v", "is") and self._kind:
            self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
            if self._cells + self._rows * self._columns > limits.SHEET_CELLS:
                raise UnreadableError(
                    f"spans more than the limit of {limits.SHEET_CELLS:,} cells, up to row "
                    f"{self._rows:,} and column {self._columns:,}. Delete any stray cell out there."
                )
            if self._kind == "s" and self._text.strip():
                self._shown[int(self._text)] = self._shown.get(int(self._text), 0) + 1
            elif self._kind == "n" and LARGE.fullmatch(self._text):
                self.rounded[f"{float(self._text):.0f}"] = f"{float(self._text):.5E}"
        elif tag == "c":
            self._kind = ""
