"""What the Python API returns: lists that show as tables, and convert to other libraries' types."""

from newskg.results.lists import Results

__all__ = ["Results"]
