"""Limits on the size of input. Each is far above what newsrooms and public data sets need."""

from newsdata.readers.results import UnreadableError

MIB = 2**20
# One file, unpacked. MIND-large's and EB-NeRD's largest are under 2 GiB.
FILE_BYTES = 16 * 1024 * MIB
# A zip, unpacked.
ZIP_BYTES = 32 * 1024 * MIB
# A JSON object that wraps its rows, or an unpacked workbook: these are held in memory whole.
WHOLE_BYTES = 2 * 1024 * MIB
# A feed or a page.
DOCUMENT_BYTES = 64 * MIB
# The highest compression ratio, for files that unpack to more than the free size. Text compresses
# about 3 times and logs about 30 times. A zip bomb compresses 1,000 times.
EXPANSION = 200
EXPANSION_FREE_BYTES = 64 * MIB
LINE_CHARACTERS = 20_000_000
ID_CHARACTERS = 2_000
# How many authors and tags an article may have, and the length of each.
NAMES = {"authors": 50, "tags": 100}
NAME_CHARACTERS = 200
COLUMNS = 5_000
SHEET_CELLS = 50_000_000
JSON_DEPTH = 100
ENTITY_CHARACTERS = 500
PAGE_ELEMENTS = 100_000
# A little deeper than this, libxml2 stops reading a page and reports no error.
PAGE_DEPTH = 250


def check_size(unpacked: int, packed: int, limit: int) -> None:
    """Refuse content that is over the limit, or is compressed more than real data is."""
    if unpacked > limit:
        verb = "is larger" if unpacked == packed else "unpacks to more"
        size = f"{limit / 1024 / MIB:g} GiB" if limit >= 1024 * MIB else f"{limit / MIB:g} MiB"
        raise UnreadableError(f"{verb} than the limit of {size}. Split it.")
    if unpacked > max(EXPANSION_FREE_BYTES, EXPANSION * packed):
        raise UnreadableError(
            f"unpacks to more than the limit of {EXPANSION} times its size, as real data does not. "
            "If you trust it, unpack it and ingest the result."
        )
