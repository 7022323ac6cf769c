"""The networks and their training loop, which work on prepared arrays.

This package imports only torch and numpy, so it runs on a bare GPU node.
`recommend.models` prepares the arrays, and wraps each network as a model.
"""
