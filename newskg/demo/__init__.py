"""The whole chain, on real news stories and simulated readers."""
