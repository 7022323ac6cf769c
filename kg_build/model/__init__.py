"""The extraction model: a small pretrained encoder with trained heads.

It reads each sentence once, and gives its names, facts and events. `labels` lists what it predicts,
`features` turns spaCy's sentences into the arrays of `inputs`, `network` is the torch module, and
`inference` runs it on batches. `tagging` and `decoding` turn its scores into spans and links,
`predictor` joins those steps, and `component` puts them in a spaCy pipeline. `kg_build.training`
makes the weights.
"""
