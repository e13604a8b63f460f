PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo

.PHONY: demo test lint install

demo: install
	$(BIN)/navgym train circle-crossing --out $(RUN) --resume
	$(BIN)/navgym eval circle-crossing -c $(RUN) -c straight -c rvo-tuned -c orca -c orca-tuned
	$(BIN)/navgym play circle-crossing -c $(RUN) -c orca-tuned --out $(RUN)/demo.gif

test: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# torch goes first, so that nothing else chooses its build. pyrvo is only an oracle: its tests skip without it.
# Most of torch is never imported, so compiling all of its Python ahead would waste minutes.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt torch==2.13.0
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e ".[dev]"
	-$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt --no-deps --only-binary :all: pyrvo
	touch $@
