"""Coreference: which name a pronoun or a description such as "the firm" stands for.

`referents` groups an article's names and collects what describes each. `resolver` then reads the
article in order, and gives each reference to the most salient referent that fits it.
"""

from kg_build.coreference.resolver import Coreference

__all__ = ["Coreference"]
