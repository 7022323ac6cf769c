PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test journeys lint check-wheel benchmarks notebooks install browser servers

demo: install
	$(BIN)/newskg demo

# Many tests start a process, which should not compile the sources again. Tests often wait for a
# server, so three workers keep two cores busy.
test: install browser servers
	$(BIN)/python -m compileall -q newskg recommend encoders kg_build cypher newsdata
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder --ignore tests/journeys

# The main jobs in a browser, with a restart during a build, on each set of databases.
journeys: install browser servers
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 tests/journeys

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the wheel, installs it outside the checkout, and runs it there.
check-wheel: install
	OMP_NUM_THREADS=1 $(BIN)/python .ci/check_wheel.py

# make benchmarks ARTICLES=bbc-news.zip MIND=FOLDER [LONG=1]; see docs/figures.md.
benchmarks: install
	$(BIN)/python -m benchmarks --articles "$(ARTICLES)" --mind "$(MIND)" --plots docs/images $(if $(LONG),--long)

# Runs the notebooks, and saves their outputs in them.
notebooks: install
	scratch=$$(mktemp -d) && trap 'rm -r $$scratch' EXIT \
	&& NEWSKG_WORKSPACE=$$scratch $(BIN)/jupyter-execute --inplace notebooks/*.ipynb

install: $(INSTALLED)

# TORCH=cpu takes torch's smaller build, without CUDA.
$(INSTALLED): pyproject.toml
	@$(PYTHON) check_platform.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode $(if $(TORCH),--torch-backend $(TORCH)) --editable . --group dev
	touch $@

# The tests drive Chromium: the system's, or else Playwright's own.
browser: install
	@command -v chromium >/dev/null \
	|| $(BIN)/playwright install --only-shell chromium \
	|| { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -qq -y chromium; } \
	|| { echo "The tests need Chromium. Install it with your system's package manager." >&2; exit 1; }

# The tests start PostgreSQL, PgBouncer and Redis themselves. Debian keeps two of them off the PATH.
servers:
	@{ command -v redis-server && PATH="$$PATH:/usr/sbin" command -v pgbouncer && { command -v initdb || ls /usr/lib/postgresql/*/bin/initdb; }; } >/dev/null 2>&1 \
	|| { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -qq -y --no-install-recommends postgresql pgbouncer redis-server; } \
	|| { echo "The tests need PostgreSQL, PgBouncer and Redis. On Debian: sudo apt-get install postgresql pgbouncer redis-server" >&2; exit 1; }
