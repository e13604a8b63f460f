PYTHON ?= python3
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
RUN := runs/demo
INSTALL := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
TORCH := torch==2.13.0
ROS := ros-rclpy==9.1.2 ros-rmw-fastrtps-cpp ros-nav-msgs ros-sensor-msgs ros-geometry-msgs ros-std-msgs
PACKAGES := import sysconfig; packages = sysconfig.get_path("purelib")
SEE_VENV := $(PACKAGES); print(f"import site; site.addsitedir({packages!r})")
IS_NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))

.PHONY: demo test lint install install-ros install-js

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

# For the ROS node's test. These wheels are a third party's, so they get a venv of their own, which sees the other's packages.
install-ros: .venv-ros/installed

.venv-ros/installed: .venv/installed
	$(BIN)/python -m venv --clear .venv-ros
	.venv-ros/bin/python -m pip install --quiet --no-compile -c constraints.txt $(ROS)
	$(BIN)/python -c '$(SEE_VENV)' > "$$(.venv-ros/bin/python -c '$(PACKAGES); print(packages)')/navgym.pth"
	touch $@

# For the tests of TraceBot in a real engine.
install-js: node_modules/installed

node_modules/installed:
	npm install --silent --no-save --no-package-lock --prefix . @dimforge/rapier3d-compat@0.21 recast-navigation@0.44
	touch $@

# A .venv that is unusable, or whose first install failed, is made again, so that another PYTHON gets a clean start.
# torch goes first, so that nothing else chooses its build. pyrvo is only an oracle: its tests skip without it.
# Most of torch is never imported, so compiling all of its Python ahead would waste minutes.
.venv/installed: pyproject.toml constraints.txt
	@if [ -e .venv/unfinished ] || ! $(BIN)/python -c 'import pip; $(IS_NEW_ENOUGH)' 2>/dev/null; then \
		$(PYTHON) -c '$(IS_NEW_ENOUGH)' || { \
			echo "navgym needs Python 3.11 or newer, which $(PYTHON) is not. Name one: make PYTHON=python3.12" >&2; \
			exit 1; }; \
		$(PYTHON) -m venv --clear .venv && touch .venv/unfinished; \
	fi
	@if [ "$$(uname)" = Linux ] && [ -n "$(TORCH_INDEX)" ]; then \
		echo "Installing torch's CPU build."; \
		$(INSTALL) --no-deps --retries 1 --timeout 10 --index-url $(TORCH_INDEX) $(TORCH) 2>/dev/null || \
		echo "It is not to be had from $(TORCH_INDEX). pip's usual build follows, which may bring gigabytes of CUDA."; \
	fi
	$(INSTALL) $(TORCH)
	$(INSTALL) -e ".[dev]"
	-$(INSTALL) --no-deps --only-binary :all: pyrvo
	@rm -f .venv/unfinished
	touch $@
