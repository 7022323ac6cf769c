"""The extraction model: a small pretrained encoder with trained heads.

It reads each sentence once, and gives its names, facts and events. `labels` lists what it predicts,
`features` turns spaCy's sentences into arrays, `network` is the torch module, `decoding` turns its
scores into spans and links, and `component` runs it in a spaCy pipeline. `kg_build.training` makes
its weights.
"""
