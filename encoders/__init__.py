"""Word, entity, news and reader encoders: tensors in, tensors out."""
