PYTHON ?= python$(shell cat .python-version)
PIP = .venv/bin/pip install --quiet --constraint constraints.txt
PYTEST = .venv/bin/pytest --numprocesses 2 --dist loadfile

.PHONY: serve check test lint benchmark generated

serve: .venv/.runtime
	@exec .venv/bin/rankfill serve

check: lint .venv/.test
	$(PYTEST) -m "not slow"

test: .venv/.test
	$(PYTEST)

lint: .venv/.lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmark: .venv/.test .venv/.peers
	.venv/bin/python -m benchmarks $(ARGS)

generated: .venv/.test
	rm -rf client/rankfill_client/portable
	cp -R core/rankfill/portable client/rankfill_client/portable
	.venv/bin/python -m tests.api.test_openapi

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/.runtime: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(PIP) --editable .
	@touch $@

# An extra from pyproject.toml.
.venv/.%: .venv/.runtime
	$(PIP) --editable ".[$*]"
	@touch $@
