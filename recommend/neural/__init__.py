"""Networks and their training loop, on prepared arrays. They need only torch and numpy."""
