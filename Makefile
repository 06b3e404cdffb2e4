PYTHON ?= python$(shell cat .python-version)
DATA_ROOT ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test test-slow install bench torch21

demo: install
	$(BIN)/repere demo
	$(BIN)/ebd demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-slow: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m slow

# About 80 minutes on two cores.
bench: install
	$(BIN)/python benchmarks/export_speed.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/naming_speed.py --twins
	$(BIN)/python benchmarks/passphrase_speed.py $(DATA_ROOT)/passphrase/arabic/manifest.csv
	$(BIN)/python benchmarks/naming_speed.py $(DATA_ROOT)/studio/test/news_03.mp4 $(DATA_ROOT)/clips/panel.mp4 --harder
	$(BIN)/python benchmarks/naming_speed.py $(DATA_ROOT)/studio/test/news_*.mp4 --minutes 12 120

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[test]"
	touch $@

# Android's last lite runtime. It has wheels up to Python 3.11.
torch21: install
	python3.11 -m venv build/torch21
	build/torch21/bin/pip install torch==2.1.2 "numpy<2"
	$(BIN)/ebd export --out build/default.ptl
	$(BIN)/ebd export --out build/paper.ptl system=paper
	build/torch21/bin/python scripts/run_lite.py build/default.ptl build/paper.ptl
