//! Calls that are dangerous when the wrong data reaches them.

use super::call::Call;
use super::rules::{Concern, Confidence, Rule};
use super::value::{Hazard, Literal, Origin, PATH, Value, listed};

const SHELLS: &str = "os.system os.popen os.popen2 os.popen3 os.popen4 subprocess.getoutput \
    subprocess.getstatusoutput commands.getoutput commands.getstatusoutput \
    asyncio.create_subprocess_shell asyncio.subprocess.create_subprocess_shell";
const PROCESSES: &str = "subprocess.Popen subprocess.call subprocess.check_call \
    subprocess.check_output subprocess.run pty.spawn";
/// How the names start of functions that take a program and its arguments one after another.
const LAUNCHERS: &[&str] =
    &["os.exec", "os.spawn", "os.posix_spawn", "asyncio.create_subprocess_exec"];
const SHELL_PROGRAMS: &str = "sh bash dash ksh zsh cmd cmd.exe powershell pwsh";

/// Functions and methods that take a query, whatever its text.
pub(super) const QUERY_FUNCTIONS: &str = "pandas.read_sql pandas.read_sql_query sqlalchemy.text \
    sqlalchemy.sql.text sqlalchemy.sql.expression.text django.db.models.expressions.RawSQL";
const QUERY_METHODS: &str = "execute executemany executescript exec_driver_sql execute_sql raw";
/// Methods with common names, which count only when the text reads like SQL.
const LIKELY_QUERY_METHODS: &str = "fetch fetch_all fetch_one fetchrow fetchval prepare query sql";

const TEMPLATES: &str = "flask.render_template_string jinja2.Template mako.template.Template \
    django.template.Template jinja2.Environment().from_string";

const LOADERS: &str = "pickle.load pickle.loads pickle.Unpickler _pickle.load _pickle.loads \
    cPickle.load cPickle.loads cPickle.Unpickler dill.load dill.loads dill.Unpickler \
    cloudpickle.load cloudpickle.loads marshal.load marshal.loads shelve.open \
    shelve.DbfilenameShelf jsonpickle.decode jsonpickle.loads joblib.load pandas.read_pickle \
    yaml.unsafe_load yaml.unsafe_load_all yaml.full_load yaml.full_load_all";

const FILE_FUNCTIONS: &str = "open io.open codecs.open gzip.open aiofiles.open os.open os.remove \
    os.unlink os.rmdir os.mkdir os.makedirs os.listdir os.scandir os.chmod os.walk shutil.rmtree \
    shutil.unpack_archive tarfile.open zipfile.ZipFile flask.send_file flask.send_from_directory \
    fastapi.responses.FileResponse starlette.responses.FileResponse aiohttp.web.FileResponse";
const TWO_FILE_FUNCTIONS: &str = "os.rename os.replace os.symlink shutil.copy shutil.copy2 \
    shutil.copyfile shutil.copytree shutil.move";
const PATH_METHODS: &str = "iterdir mkdir open read_bytes read_text rmdir touch unlink \
    write_bytes write_text";

pub(super) fn check(call: &Call) -> impl Iterator<Item = Concern> {
    [shell, sql, code, deserialisation, path, archive].into_iter().filter_map(|check| check(call))
}

fn shell(call: &Call) -> Option<Concern> {
    let over_ssh = call.method == "exec_command"
        && call.arguments().next().is_some_and(|one| one.built || one.worst().is_outside());
    let always = over_ssh || call.callee.is_listed(SHELLS);
    let flag = call.keyword(&["shell"]).map(|flag| &flag.literal);
    let asked = flag == Some(&Some(Literal::Bool(true)));
    let launched = launched(call);
    if !always && !asked && launched.is_none() && !call.callee.is_listed(PROCESSES) {
        return None;
    }
    let command = launched.as_ref().or(call.argument(0, &["args", "cmd", "command"]))?;
    let flow = |data: &Value, sink: &str| {
        Concern::flow(Rule::Shell, data.taint(Hazard::Shell), &format!("{sink} {}", call.title()))
    };
    if always || asked {
        let known = always || call.callee.is_listed(PROCESSES);
        let concern = flow(command, "the shell through")?;
        return Some(if known { concern } else { concern.at_most(Confidence::Medium) });
    }
    if flag == Some(&None) {
        return Some(flow(command, "what may be a shell through")?.at_most(Confidence::Medium));
    }
    let words = command.items.as_deref().unwrap_or(std::slice::from_ref(command));
    let is_shell = |word: &Value| {
        word.as_text()
            .and_then(|path| path.rsplit('/').next())
            .is_some_and(|p| listed(SHELL_PROGRAMS, p))
    };
    let mut after_shell = words.iter().skip_while(|word| !is_shell(word));
    if after_shell.any(|word| matches!(word.as_text(), Some("-c" | "-lc" | "/c" | "-Command"))) {
        return flow(after_shell.next()?, "a shell's script through");
    }
    // Without a shell, only the choice of the program is a danger.
    let program = words.first().filter(|one| one.taint(Hazard::Shell).origin == Origin::Remote)?;
    let chosen = command.items.is_some() || !command.built;
    flow(program, "the name of the program in").filter(|_| chosen)
}

/// A launcher's program and arguments, as the one list that `subprocess` would take.
fn launched(call: &Call) -> Option<Value> {
    let after_mode = call.positional.iter().skip(usize::from(call.callee.is_under(&["os.spawn"])));
    let words =
        after_mode.flat_map(|one| one.items.as_deref().unwrap_or(std::slice::from_ref(one)));
    call.callee.is_under(LAUNCHERS).then(|| Value::list(words.cloned().collect()))
}

fn sql(call: &Call) -> Option<Concern> {
    if call.method == "extra" {
        let clauses =
            call.keyword(&["where"]).filter(|one| one.built || one.worst().is_outside())?;
        return Concern::flow(Rule::Sql, clauses.taint(Hazard::Sql), "the `where` of `.extra()`");
    }
    let certain = call.callee.is_listed(QUERY_FUNCTIONS) || listed(QUERY_METHODS, call.method);
    if !certain && !listed(LIKELY_QUERY_METHODS, call.method) {
        return None;
    }
    let query = call.argument(0, &["sql", "query", "statement", "operation", "text"])?;
    let taint = query.taint(Hazard::Sql);
    let concern = Concern::flow(Rule::Sql, taint, &format!("the query of {}", call.title()))?;

    if query.built && query.sql || certain && taint.origin == Origin::Remote {
        Some(concern)
    } else {
        (certain && query.built && query.items.is_none()).then(|| concern.at_most(Confidence::Low))
    }
}

fn code(call: &Call) -> Option<Concern> {
    let is_template = call.callee.is_listed(TEMPLATES);
    if !is_template && !call.callee.is(&["eval", "exec"]) {
        return None;
    }
    let source = call.argument(0, &["source"])?;
    let taint = source.taint(Hazard::Code);
    Concern::flow(Rule::Code, taint, &call.title())
        .filter(|_| !is_template || source.built || taint.origin == Origin::Remote)
}

fn deserialisation(call: &Call) -> Option<Concern> {
    let is_on =
        |name| call.keyword(&[name]).is_some_and(|v| v.literal == Some(Literal::Bool(true)));
    let mut most = Confidence::High;
    if call.callee.is(&["yaml.load", "yaml.load_all"]) {
        match call.argument(1, &["Loader"]) {
            Some(loader)
                if loader.ends_with(&[".Loader", "CLoader", "FullLoader", "UnsafeLoader"]) => {}
            Some(loader) if loader.ends_with(&["SafeLoader", "BaseLoader"]) => return None,
            Some(_) => most = Confidence::Low,
            None => {}
        }
    } else if !(call.callee.is_listed(LOADERS)
        || call.callee.is(&["torch.load"]) && !is_on("weights_only")
        || call.callee.is(&["numpy.load"]) && is_on("allow_pickle"))
    {
        return None;
    }
    // Even a file with a fixed name may be someone else's.
    let taint = call.arguments().next()?.worst().max(Value::unknown().worst());
    Some(Concern::flow(Rule::Deserialisation, taint, &call.title())?.at_most(most))
}

fn path(call: &Call) -> Option<Concern> {
    let first = || call.argument(0, &["file", "path", "name", "path_or_file", "src", "directory"]);
    let path = if call.callee.is_listed(FILE_FUNCTIONS) {
        first()?.derived()
    } else if call.callee.is_listed(TWO_FILE_FUNCTIONS) {
        Value::mix(first().into_iter().chain(call.argument(1, &["dst"])))
    } else if listed(PATH_METHODS, call.method) && call.receiver.is(&[PATH]) {
        call.receiver.derived()
    } else if call.method == "save" && call.receiver.worst().origin == Origin::Remote {
        first()?.derived()
    } else {
        return None;
    };
    let flow = |taint| Concern::flow(Rule::Path, taint, &format!("the path of {}", call.title()));
    // Whoever runs a program, or calls a function, may name a whole path, but not leave a folder.
    let (whole, part) = (path.taint(Hazard::Path), path.taint(Hazard::Subpath));
    match part.origin {
        _ if whole.origin == Origin::Remote => flow(whole),
        Origin::Remote | Origin::Operator => Some(flow(part)?.at_most(Confidence::Medium)),
        Origin::Parameter => Some(flow(part)?.at_most(Confidence::Low)),
        Origin::Unknown | Origin::Fixed => None,
    }
}

fn archive(call: &Call) -> Option<Concern> {
    let opened = ["tarfile.open()", "tarfile.TarFile()", "tarfile.TarFile.open()"];
    if !matches!(call.method, "extract" | "extractall") || !call.receiver.is(&opened) {
        return None;
    }
    let trusting = |filter: &Value| {
        filter.as_text() == Some("fully_trusted") || filter.is(&["tarfile.fully_trusted_filter"])
    };
    let chosen = call.method == "extractall" && call.argument(1, &["members"]).is_some();
    let confidence = if chosen { Confidence::Low } else { Confidence::Medium };
    let message = format!("{} lets a tar archive's members choose their paths", call.title());
    (call.keyword(&["filter"]).is_none_or(trusting))
        .then(|| Concern::new(Rule::Path, confidence, message))
}
