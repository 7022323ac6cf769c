"""Relation extraction: from the names in a Doc to its facts. `component.py` has the steps.

Sources propose candidate facts (`candidates.py`):

- `predicted.py`: the typed relations that the extraction model predicts
- `opening_lines.py`: datelines and source lines, which are no sentences
- `own_relations.py`: the verbs and nouns in the user's `rules.toml`
- `taught.py`: the example sentences in that file
- `open_relations.py`: any other verb between two names

Guards then drop the candidates that could be false, whichever source they came from:

- `assertion.py`: denied, supposed or asked
- `attribution.py`: quoted, someone else's claim, a misdescription or fiction
- `retractions.py`: taken back elsewhere in the article
- `affiliations.py`: a person who only deals with an organization
- `family.py`: a marriage or a parent that is none
- `killings.py`: an unproven killing
- `places.py`: impossible or empty geography
"""
