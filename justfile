# List the recipes
default:
    @just --list

# Install what the tests lack, and run them
test *args:
    scripts/test {{args}}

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

# Measure against the peers: one script of scripts/bench, such as metamath
bench name:
    scripts/setup
    cargo build --release --locked -p fumehood
    .tools/python/bin/python scripts/bench/{{name}}.py

# Do all that CI does
ci:
    .ci/run
