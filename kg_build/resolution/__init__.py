"""Entity resolution: deciding which mentions name the same entity.

Mentions are joined in three steps. To learn why two names were joined, open the step's file.

1. `within_document` joins the mentions of one article into *clusters* (coreference). It joins equal
   spellings, "Ms Quill" to "Ada Quill", and "FTC" to "Federal Trade Commission".
2. `cross_document` joins the clusters of all articles into *groups*. Its rules for people are in
   `people`, and its rules for organizations, places and the rest are in `other_entities`. Then
   `aliases` joins groups with other spellings, and `namesakes` divides groups that hold two things.
3. `entities` turns groups into *entities*. It joins the groups that link to one subject of a
   knowledge base, applies the user's `merges_and_splits`, and gives each entity its name, its type
   and an id from `stable_ids`. `descriptions` says which namesake is which.

The commonest joins, and where each is decided:

    "Ms Quill" and "Ada Quill" in one article     within_document._person_meant
    "Ms Quill" alone in another article           people._SurnameIndex.group_bare
    "Norvik" and "Norvik Inc."                    names.core_words gives both one key
    "FTC", defined in another article             other_entities._LongForms.meant_by
    "Gaddafi" and "Qaddafi"                       aliases._may_be_variants
    a goalkeeper and a banker with one name       namesakes.conflict

The steps share `names` (comparing spellings), `type_votes` (the evidence for a type), `clusters`
and `cluster_table` (the data structures), `occupations` (fields of work), `context` (the other
names of an article, as evidence) and `units` (repeating only the decisions that may have changed).
docs/entities.md gives the rules and their limits for users.
"""
