//! Rewrites a WebAssembly guest so that it counts its own fuel and stack.
