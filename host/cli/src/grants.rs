//! The options that say what a guest may see and reach.

use std::path::PathBuf;

use fumehood_runtime::spec::{Amount, CallSpec, HostPaths, Several};

use crate::options;

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "What the guest sees")]
pub(crate) struct Grants {
    /// A file or folder, read-only
    #[arg(long, value_name = "HOST:GUEST", value_parser = options::host_and_guest())]
    mount: Vec<(PathBuf, String)>,
    /// A file or folder, copy-on-write: the host's files do not change
    #[arg(long, value_name = "HOST:GUEST", value_parser = options::host_and_guest())]
    overlay: Vec<(PathBuf, String)>,
    /// An empty writable folder. Plugins always get /out and /tmp
    #[arg(long, value_name = "GUEST")]
    scratch: Vec<String>,
    /// Hide matching paths in mounts and overlays
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Show credentials of this name in mounts and overlays, such as .env or '*.key'
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// An origin for GET and HEAD requests; name more methods before it, as 'POST https://example.org'
    #[arg(long, value_name = "ORIGIN")]
    allow_http: Vec<String>,
    /// A header that the host adds for one origin, from a variable of yours:
    /// 'https://example.org Authorization: Bearer {TOKEN}'
    #[arg(long, value_name = "ORIGIN HEADER")]
    secret: Vec<String>,
    /// Answer HTTP requests from this bundle's runs, and not from the network
    #[arg(long, value_name = "BUNDLE")]
    fixtures: Option<PathBuf>,
    /// Another guest whose tools it may call, with no grants
    #[arg(long, value_name = "GUEST")]
    allow_tool: Vec<String>,
    /// A file of tools that it may call, each with its own grants
    #[arg(long, value_name = "FILE")]
    toolbox: Option<PathBuf>,
    /// An environment variable
    #[arg(long, value_name = "K=V", value_parser = options::key_value)]
    env: Vec<(String, String)>,
    /// The key of the random stream
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where the clock starts: a date and time, or `now` [default: 2024-01-01T00:00:00Z]
    #[arg(long, value_name = "TIME")]
    clock: Option<String>,
}

impl Grants {
    pub(crate) fn into_spec(self) -> CallSpec {
        let mut spec = CallSpec::default();
        spec.mounts = HostPaths::Split(self.mount);
        spec.overlays = HostPaths::Split(self.overlay);
        spec.scratch = Several(self.scratch);
        spec.exclude = Several(self.exclude);
        spec.include = Several(self.include);
        spec.env = Some(self.env.into_iter().collect());
        spec.allow_http = Several(self.allow_http);
        spec.secret = Several(self.secret);
        spec.fixtures = self.fixtures;
        spec.allow_tool = Several(self.allow_tool);
        spec.toolbox = self.toolbox;
        spec.seed = Some(self.seed);
        spec.clock = self.clock.map(Amount);
        spec
    }
}
