# SAM tells make nothing of the architecture, so template.yaml picks this file by its Architecture parameter.
# On Windows the shell may be cmd.exe, so make itself finds the checkout, and a recipe is one plain command.
THIS_FILE := $(subst \,/,$(strip $(MAKEFILE_LIST)))
export PYTHONPATH := $(subst /layers/x86_64/Makefile,,$(THIS_FILE))
PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BUILD = $(PYTHON) -m scripts.build_layer

build-CoreLayer:
	$(BUILD) core x86_64 "$(ARTIFACTS_DIR)"

build-FormatsLayer:
	$(BUILD) formats x86_64 "$(ARTIFACTS_DIR)"

build-EndpointLayer:
	$(BUILD) endpoint x86_64 "$(ARTIFACTS_DIR)"
