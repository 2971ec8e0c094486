# Every path here is relative, so the checkout's own path may hold spaces.
PYTHON ?= python3
CORES ?= all
PORT ?= 5000
BIN := .venv/bin
READY := .venv/.ready

export DO_NOT_TRACK := true
export MLFLOW_DISABLE_TELEMETRY := true
export HF_HUB_DISABLE_TELEMETRY := 1
export DVC_NO_ANALYTICS := true
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: report setup test lint bench mlflow figures publish compare

# The quick protocol. After a crash or a kill, the same command resumes.
report: $(READY)
	@$(BIN)/python -m contime.study progress -- all --cores $(CORES) --configfile workflow/quick.yaml
	@echo "Report: $$PWD/results/quick/report/index.html"

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("contime needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[study,dev]'
	@touch $@

test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 \
		$(BIN)/python -m pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

# Loads the jobs finished so far, then serves mlflow.db to this machine alone.
mlflow: $(READY)
	MLFLOW_TRACKING_URI= $(BIN)/python -m contime.study track
	@echo "Open http://127.0.0.1:$(PORT) and choose Model training, at the top left."
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false $(BIN)/python -m mlflow server \
		--backend-store-uri sqlite:///mlflow.db --host 127.0.0.1 --port $(PORT) --workers 1

figures: $(READY)
	$(BIN)/python -m contime.study.report draw

publish: $(READY)
	$(BIN)/python -m contime.study.report publish

compare: $(READY)
	$(BIN)/python -m contime.study.report compare
