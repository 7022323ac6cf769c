"""The speeds that newskg holds itself to. Each module has `measure(bench)`."""
