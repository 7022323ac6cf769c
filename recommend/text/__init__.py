"""Articles as model input: tokens, TF-IDF, and embeddings of words, sentences and entities."""
