//! The host's interfaces. Node's files and pipes need more of them than the SDK wraps: positions,
//! links that are not followed, and waiting for any of several things.

wit_bindgen::generate!({
    path: "../../plugin-sdk/wit",
    inline: "
        package fumehood:js;
        world node {
            import wasi:cli/stdin@0.2.12;
            import wasi:cli/stdout@0.2.12;
            import wasi:cli/stderr@0.2.12;
            import wasi:clocks/monotonic-clock@0.2.12;
            import wasi:filesystem/preopens@0.2.12;
            import fumehood:system/processes@0.1.0;
            import fumehood:system/modes@0.1.0;
        }
    ",
    world: "fumehood:js/node",
    generate_all,
});

pub(super) use fumehood::system::{modes, processes};
pub(super) use wasi::cli;
pub(super) use wasi::clocks::monotonic_clock;
pub(super) use wasi::filesystem::{preopens, types as files};
pub(super) use wasi::io::{poll, streams};
