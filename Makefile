# Needs Rust and Docker. Each target sets up the rest.

# FEATURES=temporal adds batches on several machines, and their tests.
FEATURES :=
CARGO_FLAGS := --locked --features "$(FEATURES)"
# Not --all-targets, which compiles the library a second time for unit tests that it lacks.
ALL := --lib --bin pipeline --test it
PIPELINE := $(or $(CARGO_TARGET_DIR),target)/debug/pipeline
TEMPORAL := $(CURDIR)/target/temporal
LINTERS := target/linters
MCP_CLIENT := target/mcp-client
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# $(call install,COMMAND,PACKAGES) installs Debian's PACKAGES unless COMMAND succeeds.
install = { $(1); } >/dev/null 2>&1 \
	|| { command -v apt-get >/dev/null && $(SUDO) apt-get update -qq \
	     && $(SUDO) apt-get install -qq -y --no-install-recommends $(2); } \
	|| { echo "Please install: $(2)" >&2; exit 1; }

.PHONY: demo test lint image tools install bench

## Runs an example from its recording to the end, with no key.
demo: image
	$(PIPELINE) run --brief examples/usb-c-power/brief.md --model recorded --out out/usb-c-power

## Runs the linters and every test.
# The tests' crates switch on features of shared ones, so building the binary alone would compile those twice.
test: TARGETS := $(ALL)
test: lint tools image
	PATH="$$PATH:$(TEMPORAL)/bin" cargo test $(CARGO_FLAGS)

lint: $(LINTERS)/ready
	cargo fmt --check
	cargo clippy $(CARGO_FLAGS) $(ALL) -- --deny warnings
	$(LINTERS)/bin/ruff check .
	$(LINTERS)/bin/ruff format --check .
	$(LINTERS)/bin/mypy

## Builds the image. Where no registry answers, its base is made from Debian's packages.
image:
	cargo build $(CARGO_FLAGS) $(TARGETS)
	@$(PIPELINE) doctor --build || { \
		docker info >/dev/null && ! command -v mmdebstrap >/dev/null || exit 3; \
		$(call install,false,mmdebstrap debian-archive-keyring); \
		$(PIPELINE) doctor --build; }

## The compilers with which the tests build generated firmware, their browser, MCP client and Temporal server.
tools: $(MCP_CLIENT)/ready
	@$(call install,avr-gcc --version && arm-none-eabi-gcc --version,gcc-avr avr-libc gcc-arm-none-eabi)
	@$(call install,chromium --version || chromium-browser --version || google-chrome --version,chromium)
ifneq ($(filter temporal,$(FEATURES)),)
	@command -v temporal >/dev/null || test -x "$(TEMPORAL)/bin/temporal" \
		|| micromamba create --yes --quiet --prefix "$(TEMPORAL)" --channel conda-forge temporalio-cli \
		|| { echo "Please install the Temporal CLI, or micromamba to fetch it" >&2; exit 1; }
endif

## Measures the optimised build for docs/benchmarks.md. Takes about half an hour, on a quiet machine.
bench: OPTIMISED := $(or $(CARGO_TARGET_DIR),target)/release/pipeline
bench:
	cargo test $(CARGO_FLAGS) --release -- --ignored --nocapture --test-threads 1 ::bench::
	for each in interfaces check catalog batch route; do python3 benches/$$each.py --binary $(OPTIMISED) || exit; done

## Puts an optimised `pipeline` into Cargo's bin folder.
install:
	cargo install $(CARGO_FLAGS) --path .

$(LINTERS)/ready: PACKAGES := ruff==0.17.8 mypy==2.5.0
$(MCP_CLIENT)/ready: PACKAGES := mcp==2.4.1
$(LINTERS)/ready $(MCP_CLIENT)/ready: Makefile
	@$(call install,python3 -c 'import ensurepip',python3-venv)
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet $(PACKAGES)
	touch $@
