# make demo   analyse a real trial      make test   run every test      make lint   check the style
# Each does its own set-up, in .venv. PYTHON=python3.12 chooses the interpreter, and
# make test ARGS="tests/harm -x" passes arguments to pytest.

PYTHON ?= python3
VENV ?= .venv
ARGS ?=

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Without isolation the build folder can be used again, so only changed C++ is compiled.
INSTALL := $(PIP) --no-build-isolation
REQUIREMENTS := $(BIN)/python .ci/provide.py requirements
# Folders are listed too, because removing a file changes only its folder.
SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find $(wildcard pyitr native r-bridge) -name __pycache__ -prune -o -print)

# The second is where R goes if it has to come from conda-forge.
export PATH := $(abspath $(BIN)):$(abspath $(VENV))/r/bin:$(PATH)

.PHONY: demo test sanitize lint r-package clean test-tools
.NOTPARALLEL:

demo: $(VENV)/.installed
	$(BIN)/pyitr subgroup example:gbsg2 --outcome time --event cens --horizon 1825 \
	    --treatment horTh --control no --better higher \
	    --covariates age,menostat,tsize,tgrade,pnodes,progrec,estrec

test: $(VENV)/.installed-strictly test-tools
	PYTHONPATH=.ci $(BIN)/python -m pytest -p required_tools -ra $(ARGS)

# The native code's tests under AddressSanitizer and UBSan, with GCC on Linux. Python itself is not
# instrumented, so the runtimes are preloaded and leaks are not looked for.
sanitize: $(VENV)/.build-tools $(VENV)/.dependencies
	$(INSTALL) --config-settings build-dir=build/sanitize \
	    --config-settings cmake.define.PYITR_SANITIZE=ON .
	@rm -f $(VENV)/.installed $(VENV)/.installed-strictly
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -m pytest --capture=sys \
	    tests/subgroup/test_engine.py tests/glm tests/beneficiaries

lint: $(VENV)/.dependencies
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# After a change to a public signature or docstring.
r-package: $(VENV)/.installed
	$(BIN)/python -m pyitr.rbridge.generate
	$(BIN)/python -m docs.write_reference

clean:
	rm -rf $(VENV)/ build/

test-tools: $(VENV)/.dependencies
	$(BIN)/python .ci/provide.py tests

$(VENV)/.created:
	$(PYTHON) .ci/provide.py build
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade "pip>=23.1"
	@touch $@

$(VENV)/.build-tools: pyproject.toml | $(VENV)/.created
	$(REQUIREMENTS) build > $@.txt
	$(PIP) --requirement $@.txt cmake ninja
	@touch $@

$(VENV)/.dependencies: pyproject.toml | $(VENV)/.created
	$(REQUIREMENTS) dev > $@.txt
	$(PIP) --requirement $@.txt
	@touch $@

$(VENV)/.installed: $(SOURCES) | $(VENV)/.build-tools
	@echo "Installing pyitr. The first build takes a few minutes."
	$(INSTALL) --config-settings build-dir=build/release .
	@touch $@

$(VENV)/.installed-strictly: $(SOURCES) | $(VENV)/.build-tools $(VENV)/.dependencies
	@echo "Installing pyitr, with compiler warnings as errors. The first build takes a few minutes."
	$(INSTALL) --config-settings build-dir=build/strict \
	    --config-settings cmake.define.PYITR_WERROR=ON .
	@touch $@ $(VENV)/.installed
