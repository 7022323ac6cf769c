"""How often each rule is right. `benchmarks/relations.py calibrate` checks these figures."""

CONFIDENCE: dict[str, float] = {}
