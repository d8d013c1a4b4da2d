//! A call as its caller states it, and its resolution into a request that names no host path.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use fumehood_record::units::Size;
use fumehood_record::{Access, Blob, Budget, Grant, Kind, Limits, Request, json};

use crate::description::check_weight;
use crate::desk::Holdings;
use crate::engine::STACK;
use crate::fs::{below, is_name, is_plain_path};
use crate::http::{Network, Proxies};
use crate::workspace::View;
use crate::world::HostFiles;
use crate::{
    Description, Error, Field, Fixtures, Guest, GuestKind, HttpGrant, Result, Secret, Tool,
    Toolbox, profile,
};

const MAX_MOUNTS: usize = 1024;
/// The most bytes of arguments and environment together.
const MAX_STRINGS: usize = 1 << 20;
const MAX_LABELS: usize = 64 << 10;
/// The folders that a plugin can always write to.
const PLUGIN_SCRATCH: [&str; 2] = ["/out", "/tmp"];

/// What to run, and all that it is granted. Start from [`Call::new`].
#[non_exhaustive]
pub struct Call {
    /// The guest.
    pub guest: Guest,
    /// Which of a plugin's tools. It may be left out if there is only one.
    pub tool: Option<String>,
    /// The tool's input, as a JSON object.
    pub input: Option<String>,
    /// Fields to set in the input.
    pub fields: Vec<Field>,
    /// A command's arguments.
    pub args: Vec<String>,
    /// Environment variables. The host's are never passed on.
    pub env: BTreeMap<String, String>,
    /// A command's stdin. With none it is empty.
    pub stdin: Option<Box<dyn Read + Send>>,
    /// The files that the guest can see.
    pub mounts: Vec<Mount>,
    /// Globs for paths to hide in them.
    pub exclude: Vec<String>,
    /// Globs that name credentials to show in them. Any others in a mounted folder are hidden.
    pub include: Vec<String>,
    /// The origins that it may send HTTP requests to.
    pub http: Vec<HttpGrant>,
    /// Headers that the host adds to some of those requests.
    pub secrets: Vec<Secret>,
    /// Recorded responses to use instead of the network.
    pub fixtures: Option<Fixtures>,
    /// The tools that it may call.
    pub toolbox: Toolbox,
    /// The key of the random stream.
    pub seed: u64,
    /// Where the clock starts, in nanoseconds since 1970.
    pub clock: u64,
    /// The limits that are part of the run id.
    pub limits: Limits,
    /// The limits that are not.
    pub budget: Budget,
    /// Notes for the receipt.
    pub labels: BTreeMap<String, String>,
    /// Whether a stored run may stand for this one, if all that it observed still holds.
    pub reuse: bool,
    /// Only a session gives one, since it must also take in the changes.
    pub(crate) workspace: Option<View>,
    /// The mounts that a desk holds, which are in no host folder.
    pub(crate) held: Option<Holdings>,
}

/// A file or a folder at an absolute guest path.
#[derive(Clone, Debug)]
pub struct Mount {
    pub(crate) host: Option<PathBuf>,
    pub(crate) guest: String,
    access: Access,
    /// The bytes of a file that is on no disk.
    pub(crate) content: Option<Blob>,
    shows_credentials: bool,
}

impl Mount {
    /// A host file or folder that the guest can only read.
    pub fn read_only(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self::new(Some(host.into()), guest.into(), Access::ReadOnly)
    }

    /// A host file or folder of which the guest changes a private copy.
    pub fn overlay(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self::new(Some(host.into()), guest.into(), Access::Overlay)
    }

    /// A read-only file with these bytes. A run cannot tell it from a host file.
    pub fn file(guest: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            content: Some(Blob::new(content)),
            ..Self::new(None, guest.into(), Access::ReadOnly)
        }
    }

    /// An empty folder that the guest can write to.
    pub fn scratch(guest: impl Into<String>) -> Self {
        Self::new(None, guest.into(), Access::Scratch)
    }

    /// The same with no credential hidden, for the folder of a task or a test, whose author has
    /// planted what it holds.
    #[doc(hidden)]
    pub fn planted(self) -> Self {
        Self { shows_credentials: true, ..self }
    }

    fn new(host: Option<PathBuf>, guest: String, access: Access) -> Self {
        let names: Vec<&str> = guest.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let guest = if guest.starts_with('/') { format!("/{}", names.join("/")) } else { guest };
        Self { host, guest, access, content: None, shows_credentials: false }
    }
}

/// A call, ready to execute.
pub(crate) struct Resolved {
    pub(crate) request: Request,
    pub(crate) input: Option<Blob>,
    pub(crate) files: HostFiles,
    pub(crate) network: Network,
}

impl Call {
    /// The largest input, in bytes.
    pub const MAX_INPUT: u64 = 64 << 20;

    /// A call with no grants, and every limit at its default.
    pub fn new(guest: Guest) -> Self {
        Self {
            guest,
            tool: None,
            input: None,
            fields: Vec::new(),
            args: Vec::new(),
            env: BTreeMap::new(),
            stdin: None,
            mounts: Vec::new(),
            exclude: Vec::new(),
            include: Vec::new(),
            http: Vec::new(),
            secrets: Vec::new(),
            fixtures: None,
            toolbox: Toolbox::default(),
            seed: 0,
            clock: profile::CLOCK_START,
            limits: Limits::default(),
            budget: Budget::default(),
            labels: BTreeMap::new(),
            reuse: false,
            workspace: None,
            held: None,
        }
    }

    /// Checks what goes only into the receipt.
    pub(crate) fn check_receipt(&self) -> Result<()> {
        if !STACK.contains(&self.budget.stack) {
            let (least, most) = (Size(*STACK.start()), Size(*STACK.end()));
            let message = format!("a stack of {} is out of range", Size(self.budget.stack));
            return Err(Error::call(
                message,
                format!("give --stack a size from {least} to {most}"),
            ));
        }
        if self.labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>()
            > MAX_LABELS
        {
            let message = format!("the labels pass the limit of {}", Size(MAX_LABELS as u64));
            return Err(Error::call(message, "labels are short notes; shorten them"));
        }
        Ok(())
    }

    /// `private` are folders that the guest must not see, even inside a mount.
    pub(crate) fn resolve(
        &self,
        description: &Description,
        private: &[&Path],
        proxies: &Proxies,
    ) -> Result<Resolved> {
        let name = self.guest.name();
        let mut mounts = self.mounts.clone();
        let (tool, input) = if description.kind == GuestKind::Command {
            if self.tool.is_some() || self.input.is_some() || !self.fields.is_empty() {
                let message = format!("{name} is a command, and takes no tool or input");
                return Err(Error::call(message, "put its arguments after `--`"));
            }
            (None, None)
        } else {
            let tool = description.tool(name, self.tool.as_deref())?;
            if !self.args.is_empty() {
                return Err(Error::call(
                    format!("{name} is not a command, and takes no arguments"),
                    tool.usage(),
                ));
            }
            let input = self.build_input(tool, &mut mounts)?;
            let free = |path: &&str| self.mounts.iter().all(|mount| mount.guest != *path);
            mounts.extend(PLUGIN_SCRATCH.into_iter().filter(free).map(Mount::scratch));
            (Some(tool.name.clone()), Some(Blob::new(input)))
        };

        let on_host = self.workspace.is_some() || mounts.iter().any(|mount| mount.host.is_some());
        let private = if on_host { private } else { &[] };
        let mut files = HostFiles::new(&self.exclude, private)?;
        files.include(&self.include)?;
        let mut grants = BTreeMap::new();
        for Mount { host, guest, access, content, shows_credentials } in mounts {
            let own = if content.is_some() { Kind::File } else { Kind::Dir };
            let kind = host.map_or(Ok(own), |host| files.mount(&host, &guest))?;
            if shows_credentials {
                files.show_credentials(&guest);
            }
            if grants.insert(guest.clone(), Grant { access, kind }).is_some() {
                return Err(Error::call(
                    format!("{guest} is mounted twice"),
                    "give each mount a guest path of its own",
                ));
            }
        }
        if let Some(view) = &self.workspace {
            view.mount(&mut files, &mut grants)?;
        }
        self.held.iter().try_for_each(|held| held.mount(&mut grants))?;
        let network = Network::new(&self.http, &self.secrets, self.fixtures.clone(), proxies)?;
        let mut request = Request::new(self.guest.reference(), profile::NUMBER, self.clock);
        (request.tool, request.input) = (tool, input.as_ref().map(Blob::reference));
        (request.args, request.env) = (self.args.clone(), self.env.clone());
        (request.mounts, request.http) = (grants, network.grants());
        (request.limits, request.seed) = (self.limits, self.seed);
        check_request(&request)?;
        Ok(Resolved { request, input, files, network })
    }

    /// The input in canonical form. Each `KEY=@PATH` adds a mount.
    fn build_input(&self, tool: &Tool, mounts: &mut Vec<Mount>) -> Result<String> {
        let given = self.input.as_deref().unwrap_or("{}");
        check_weight("the input", given)?;
        let mut input = canonical_object(given.trim_start_matches('\u{feff}'))?;
        if !self.fields.is_empty() {
            let typed = tool.type_fields(&self.fields, |key, index, host| {
                let guest = input_path(key, index, host, mounts)?;
                mounts.push(Mount::read_only(host, &guest));
                Ok(guest)
            })?;
            let mut members = json::members(&input);
            members.extend(typed.iter().map(|(key, value)| (key.clone(), value.as_str())));
            input = canonical_object(&json::object(members))?;
        }
        tool.validate(&input)?;
        Ok(input)
    }
}

/// `/in/KEY/BASENAME`, or if an earlier value of the key has taken that, `/in/KEY.N/BASENAME`.
fn input_path(key: &str, index: usize, host: &Path, mounts: &[Mount]) -> Result<String> {
    // `.` and `..` have no name of their own, and the folder's would make the id depend on the place.
    let name = host.file_name().map_or("dir".into(), |name| name.to_string_lossy());
    if !is_name(key) {
        let message = format!("the key {key:?} cannot be part of a path");
        return Err(Error::call(message, "use --mount, and pass the guest path"));
    }
    let path = format!("/in/{key}/{name}");
    let taken = index > 0 && mounts.iter().any(|mount| mount.guest == path);
    Ok(if taken { format!("/in/{key}.{}/{name}", index + 1) } else { path })
}

fn check_input_size(size: u64) -> Result<()> {
    if size > Call::MAX_INPUT {
        let message = format!("the input is larger than the limit of {}", Size(Call::MAX_INPUT));
        return Err(Error::call(message, "pass bulk data as a file: KEY=@FILE"));
    }
    Ok(())
}

pub(crate) fn canonical_object(text: &str) -> Result<String> {
    let hint = "the input is one JSON object, such as {\"key\": \"value\"}";
    check_input_size(text.len() as u64)?;
    match json::canonical(text) {
        Ok(object) if object.starts_with('{') => Ok(object),
        Ok(_) => Err(Error::call("the input is not a JSON object", hint)),
        Err(why) => Err(Error::call(format!("the input is not valid JSON: {why}"), hint)),
    }
}

/// Checks what the virtual host relies on, in a new request and in a stranger's alike.
pub(crate) fn check_request(request: &Request) -> Result<()> {
    if request.mounts.len() > MAX_MOUNTS {
        let message = format!("there are more mounts than the limit of {MAX_MOUNTS}");
        return Err(Error::call(message, "mount the folder that holds the files"));
    }
    for (path, grant) in &request.mounts {
        if !is_plain_path(path) {
            let message = format!("{path:?} cannot be a mount's guest path");
            return Err(Error::call(message, "use an absolute path with no `..`, such as /data"));
        }
        let is_file = grant.kind == Kind::File && grant.access != Access::Scratch && path != "/";
        let holds = |other: &String| other != path && below(path, other).is_some();
        if grant.kind != Kind::Dir && (!is_file || request.mounts.keys().any(holds)) {
            let message = format!("{path} must be a folder, and a file is mounted there");
            return Err(Error::call(
                message,
                "give the file a guest path of its own, such as /data/a.txt",
            ));
        }
    }
    check_strings(&request.args, &request.env)?;
    check_input_size(request.input.map_or(0, |input| input.size))
}

pub(crate) fn check_strings(args: &[String], env: &BTreeMap<String, String>) -> Result<()> {
    let strings = || args.iter().chain(env.iter().flat_map(|(key, value)| [key, value]));
    if strings().map(|text| text.len() + 1).sum::<usize>() > MAX_STRINGS {
        let message =
            format!("the arguments and environment pass the limit of {}", Size(MAX_STRINGS as u64));
        return Err(Error::call(message, "pass bulk data as a file"));
    }
    if strings().any(|text| text.contains('\0'))
        || env.keys().any(|key| key.is_empty() || key.contains('='))
    {
        let message =
            "an argument or a variable holds a NUL, or a variable's name is empty or holds `=`";
        return Err(Error::call(message, "WASI cannot pass these; leave them out"));
    }
    Ok(())
}
