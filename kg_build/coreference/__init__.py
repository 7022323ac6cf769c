"""Coreference: which name a pronoun or a description such as "the firm" stands for.

`referents` groups an article's names and collects what describes each. `resolver` then reads the
article in order. `pronouns` and `descriptions` say which referents a reference can stand for, and
`discourse` chooses the most salient of them.
"""

from kg_build.coreference.resolver import Coreference

__all__ = ["Coreference"]
