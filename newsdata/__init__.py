"""Tables, file readers, the catalogue, settings and errors."""
