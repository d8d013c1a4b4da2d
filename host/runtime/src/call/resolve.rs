//! Checking a call, and splitting it into a request that names no host path and the host's side of
//! its grants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fumehood_machine::Profile;
use fumehood_machine::path::{below, is_name, is_plain_path};
use fumehood_record::units::Size;
use fumehood_record::{Access, Blob, Kind, Request, json};

use super::Call;
use crate::description::check_weight;
use crate::engine::STACK;
use crate::files::Mounts;
use crate::files::own::check_folders;
use crate::http::{Network, Proxies};
use crate::{Description, Error, GuestKind, Mount, Result, Tool};

const MAX_MOUNTS: usize = 1024;
/// The most bytes of arguments and environment together.
const MAX_STRINGS: usize = 1 << 20;
const MAX_LABELS: usize = 64 << 10;
/// The folders that a plugin can always write to.
const PLUGIN_SCRATCH: [&str; 2] = ["/out", "/tmp"];

/// A call, ready to execute.
pub(crate) struct Resolved {
    pub(crate) request: Request,
    pub(crate) input: Option<Blob>,
    pub(crate) mounts: Mounts,
    pub(crate) network: Network,
}

impl Call {
    /// Checks what goes only into the receipt.
    fn check_receipt(&self) -> Result<()> {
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
        private: &[PathBuf],
        proxies: &Proxies,
    ) -> Result<Resolved> {
        self.check_receipt()?;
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
            let free = |path: &&str| self.mounts.iter().all(|mount| mount.guest() != *path);
            mounts.extend(PLUGIN_SCRATCH.into_iter().filter(free).map(Mount::scratch));
            (Some(tool.name.clone()), Some(Blob::new(input)))
        };

        let mut mounts = Mounts::open(mounts, &self.exclude, &self.include, private)?;
        let network = Network::new(&self.http, &self.secrets, self.fixtures.clone(), proxies)?;
        let mut request = Request::new(self.guest.reference(), Profile::NEWEST.number, self.clock);
        request.tool = tool;
        request.input = input.as_ref().map(Blob::reference);
        request.args = self.args.clone();
        request.env = self.env.clone();
        request.mounts = std::mem::take(&mut mounts.grants);
        request.http = network.grants();
        request.limits = self.limits;
        request.seed = self.seed;
        check_request(&request)?;
        Ok(Resolved { request, input, mounts, network })
    }

    /// The input in canonical form. Each `KEY=@PATH` adds a mount.
    fn build_input(&self, tool: &Tool, mounts: &mut Vec<Mount>) -> Result<String> {
        let given = self.input.as_deref().unwrap_or("{}");
        check_weight("the input", given)?;
        let mut input = canonical_object(given)?;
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
    let taken = index > 0 && mounts.iter().any(|mount| mount.guest() == path);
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

/// Checks what the machine relies on, in a new request and in a stranger's alike.
pub fn check_request(request: &Request) -> Result<()> {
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
    check_folders_of(request)?;
    check_strings(&request.args, &request.env)?;
    check_input_size(request.input.map_or(0, |input| input.size))
}

/// Checks that the folders which come with a request's guests are in nothing's way.
pub(crate) fn check_folders_of(request: &Request) -> Result<()> {
    check_folders(request.folders.keys())
        .map_err(|why| Error::call(why, "grant fewer runtimes"))?;
    for (folder, owner) in &request.folders {
        let is_granted = *owner == request.guest
            || request.toolbox.values().any(|callee| callee.guest == owner.digest);
        if !is_granted {
            let message = format!("{folder} belongs to a guest that cannot be started");
            return Err(Error::call(message, "grant that guest under another name"));
        }
        for (path, grant) in &request.mounts {
            let is_file_above = grant.kind != Kind::Dir && below(path, folder).is_some();
            if is_file_above || below(folder, path).is_some() {
                let message = format!("{path} is where a runtime keeps its own files");
                return Err(Error::call(message, "mount it at another guest path, such as /data"));
            }
        }
    }
    Ok(())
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
