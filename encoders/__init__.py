"""Layers that embed words, entities, articles and readers: tensors in, tensors out."""
