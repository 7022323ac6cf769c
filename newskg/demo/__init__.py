"""The whole chain, on an invented newspaper and simulated readers."""
