# make demo   analyse a real trial      make test     run every test
# make lint   check the style           make wheels   build for Linux and Windows, into dist/
# Each does its own set-up, in .venv. PYTHON=python3.12 chooses the interpreter, and
# make test ARGS="tests/harm -x" passes arguments to pytest.

PYTHON ?= python3
VENV ?= .venv
ARGS ?=

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Without isolation the build folder can be used again, so only changed C++ is compiled. The
# dependencies are installed apart, since one that is built from source needs isolation.
INSTALL := $(PIP) --no-build-isolation --no-deps
# Folders are listed too, because removing a file changes only its folder.
SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find $(wildcard pyitr native r-bridge) -name __pycache__ -prune -o -print)

# The second is where R goes if it has to come from conda-forge.
export PATH := $(abspath $(BIN)):$(abspath $(VENV))/r/bin:$(PATH)

.PHONY: demo test sanitize lint wheels check-wheels check-processors r-package clean test-tools
.NOTPARALLEL:

demo: $(VENV)/.installed
	$(BIN)/pyitr subgroup example:gbsg2 --outcome time --event cens --horizon 1825 \
	    --treatment horTh --control no --better higher \
	    --covariates age,menostat,tsize,tgrade,pnodes,progrec,estrec

# A file's tests stay in one process, where they share their fixtures. ARGS=-n0 uses only one.
test: $(VENV)/.installed-strictly test-tools
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 PYTHONPATH=.ci $(BIN)/python -m pytest \
	    -p required_tools -ra --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# The native code's tests under AddressSanitizer and UBSan, with GCC on Linux. Python itself is not
# instrumented, so the runtimes are preloaded and leaks are not looked for.
sanitize: $(VENV)/.needs-build $(VENV)/.needs-dev
	$(INSTALL) --config-settings build-dir=build/sanitize \
	    --config-settings cmake.define.PYITR_SANITIZE=ON .
	@rm -f $(VENV)/.installed $(VENV)/.installed-strictly
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -m pytest --capture=sys \
	    tests/subgroup/test_engine.py tests/glm tests/beneficiaries

lint: $(VENV)/.needs-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Both take ARGS="--platform linux-x86_64 --python 3.11", and need micromamba or conda.
wheels: $(VENV)/.needs-build $(VENV)/.needs-wheels
	$(BIN)/python -m wheels.build $(ARGS)

check-wheels: wheels
	$(BIN)/python -m wheels.check $(ARGS)

# The package and the demo on older x86-64 processors, which qemu-user emulates.
check-processors: $(VENV)/.installed
	$(BIN)/python .ci/provide.py emulator
	$(BIN)/python -m wheels.processors

# After a change to a public signature or docstring.
r-package: $(VENV)/.installed
	$(BIN)/python -m pyitr.rbridge._generate
	$(BIN)/python -m docs.write_reference

clean:
	rm -rf $(VENV)/ build/

test-tools: $(VENV)/.needs-dev
	$(BIN)/python .ci/provide.py tests

$(VENV)/.created:
	$(PYTHON) .ci/provide.py build
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade "pip>=23.1"
	@touch $@

NEEDS := $(addprefix $(VENV)/.needs-,build run dev wheels)
$(NEEDS): $(VENV)/.needs-%: pyproject.toml | $(VENV)/.created
	$(BIN)/python .ci/provide.py requirements $* > $@.txt
	$(PIP) --requirement $@.txt
	@touch $@

$(VENV)/.installed: $(SOURCES) | $(VENV)/.needs-build $(VENV)/.needs-run
	@echo "Installing pyitr. The first build takes a few minutes."
	$(INSTALL) --config-settings build-dir=build/release .
	@touch $@

$(VENV)/.installed-strictly: $(SOURCES) | $(VENV)/.needs-build $(VENV)/.needs-dev
	@echo "Installing pyitr, with compiler warnings as errors. The first build takes a few minutes."
	$(INSTALL) --config-settings build-dir=build/strict \
	    --config-settings cmake.define.PYITR_WERROR=ON .
	@touch $@ $(VENV)/.installed
