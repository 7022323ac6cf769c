"""Entity linking: which subject of the knowledge bases each group of mentions refers to.

`linker` runs the steps: candidate generation (`candidates`), a local score for each candidate
(`scoring`), and disambiguation by the rest of the article (`context`). No model is trained.
"""
