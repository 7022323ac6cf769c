"""The whole chain, on real stories and simulated readers."""
