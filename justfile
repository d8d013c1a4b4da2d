# List the recipes
default:
    @just --list

# Install what the tests lack, and run them
test *args:
    scripts/test {{args}}

# Run the quick tier of tests, which needs only Rust
test-fast:
    scripts/test --quick

# Write the manual's page of commands again, from their help
command-reference:
    cargo build --workspace --locked --bin fumehood --test e2e
    scripts/command-reference "${CARGO_TARGET_DIR:-target}/debug/fumehood" >docs/reference/commands.md

# Run rustfmt, clippy, ruff and mypy
lint:
    scripts/lint

# Format all code
format:
    cargo fmt --all
    .tools/python/bin/ruff format

# Run the development build
run *args:
    cargo run --quiet -- {{args}}

# Rebuild the committed components from their source
components:
    scripts/components

# Measure against the peers: all of scripts/bench, or those named
bench *names="overhead grading answers serve judge eval report metamath lean sat capsid robot scan cc science":
    scripts/guests c
    scripts/wheel
    cargo build --release --locked -p fumehood -p fumehood-python -p bare
    status=0; for name in {{names}}; do .tools/python/bin/python scripts/bench/$name.py || status=1; done; exit $status

# Compare scan with the real package managers: all of them, or those named
lockfiles *names:
    cargo build --release --locked -p fumehood
    python3 scripts/bench/lockfiles.py {{names}}

# Compare the judge with native Python on a folder of NAME.jsonl.gz. It resumes where it was stopped
judge folder *args:
    cargo build --release --locked -p fumehood
    scripts/check-judge {{folder}} {{args}}

# Have TRL's GRPOTrainer take a step with the judge as its reward
trl:
    scripts/wheel
    scripts/check-trl

# Have a small real model, served locally, use a tool in each protocol
real-model:
    cargo build --release --locked -p fumehood
    python3 scripts/bench/real_model.py "${CARGO_TARGET_DIR:-target}/release/fumehood"

# Mend bugs in real projects as an agent does, through the official MCP client, and replay the work
agent *jobs:
    cargo build --release --locked -p fumehood
    scripts/check-agent {{jobs}}

# Build the Python wheel into target/wheels
wheel:
    scripts/wheel

# Install the last commit as a user would, and run the main job
check-install:
    scripts/check-install

# Replay golden bundles with a build for aarch64, under qemu-user
aarch64 *bundles:
    scripts/check-aarch64 {{bundles}}

# Type-check for macOS on arm64
macos:
    scripts/check-macos

# Build a bitstream with yosys and nextpnr as guests, and replay each step
eda:
    cargo build --release --locked -p fumehood
    scripts/check-eda

# Install cc, and compare it with GCC
cc:
    cargo build --release --locked -p fumehood
    scripts/check-cc

# Install each Python twice, compare the scientific one with native Python, and replay an analysis
science:
    cargo build --release --locked -p fumehood
    scripts/check-science

# Do all that CI does
ci:
    .ci/run
