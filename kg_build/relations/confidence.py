"""How often each rule is right. `benchmarks/relations.py` prints these beside fresh measurements.

A figure is the rule's precision on the training part of CoNLL04 and on folds 1 and 2 of
KnowledgeNet, drawn towards UNMEASURED where there are few facts, and moved where the rule did
otherwise on news stories. The rules that neither set labels rest on model-labelled facts from news.
"""

# For a rule with too few labelled facts to tell.
UNMEASURED = 0.7

CONFIDENCE = {
    "BASED_IN noun": 0.65,
    "BASED_IN possessive": 0.6,
    "BASED_IN preposition": 0.65,
    "BASED_IN source line": 0.95,
    "BASED_IN verb": 0.8,
    "BASED_IN wider address": 0.75,
    "BORN_IN noun": 0.9,
    "BORN_IN verb": 0.95,
    "CHILD_OF noun": 0.9,
    "CITIZEN_OF office": 0.85,
    "CITIZEN_OF possessive": 0.9,
    "CITIZEN_OF preposition": 0.8,
    "CITIZEN_OF title": 0.9,
    "EDUCATED_AT title": 0.85,
    "EDUCATED_AT verb": 0.95,
    "FOUNDED title": 0.9,
    "FOUNDED verb": 0.8,
    "KILLED conviction": 0.9,
    "KILLED noun": 0.9,
    "KILLED verb": 0.9,
    "LEADS office": 0.9,
    "LEADS party": 0.9,
    "LEADS title": 0.9,
    "LEADS verb": 0.75,
    "LIVES_IN noun": 0.75,
    "LIVES_IN office": 0.4,
    "LIVES_IN preposition": 0.75,
    "LIVES_IN title": 0.45,
    "LIVES_IN verb": 0.9,
    "LIVES_IN wider address": 0.75,
    "LOCATED_IN address": 0.9,
    "LOCATED_IN noun": 0.85,
    "LOCATED_IN preposition": 0.75,
    "LOCATED_IN wider address": 0.65,
    "MEMBER_OF party": 0.9,
    "MEMBER_OF team": 0.8,
    "MEMBER_OF title": 0.8,
    "SPOUSE_OF noun": 0.85,
    "SPOUSE_OF verb": 0.85,
    "SUBSIDIARY_OF noun": 0.9,
    "WORKS_FOR preposition": 0.9,
    "WORKS_FOR team": 0.8,
    "WORKS_FOR title": 0.85,
    "WORKS_FOR verb": 0.85,
    "open clause": 0.6,
    "open phrase": 0.8,
    "open verb": 0.75,
}
