# Needs only make and Python 3.11 or newer. Pass options as in: make serve ARGS="--port 8080"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve demo test check up pins

serve demo: .venv/serving
	@$(BIN)/nextarm $@ $(ARGS)

test: .venv/testing
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

check: .venv/testing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	NEXTARM_HOME=.venv/check DATABASE_URL= $(BIN)/nextarm makemigrations --check --dry-run

# The full form, in Docker.
up: .env
	docker compose up --build --detach --wait
	@docker compose logs --no-log-prefix web

.env:
	umask 077 && $(PYTHON) -c "import secrets; print(*(f'{name}={secrets.token_hex(32)}' \
	  for name in ('POSTGRES_PASSWORD', 'REDIS_PASSWORD', 'NEXTARM_SECRET_KEY')), sep='\n')" > $@

# Moves every pin to the newest version that pyproject.toml allows. Needs uv.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
	  --no-header --no-annotate --quiet --output-file constraints.txt

.venv/serving: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing nextarm into .venv"
	@$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/testing: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	@touch $@ .venv/serving

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit( \
	  'nextarm needs Python 3.11 or newer. Name one, as in: make serve PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
