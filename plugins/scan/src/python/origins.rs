//! Where outside data comes in, and what library functions do to it.

use ruff_python_ast::{Expr, ParameterWithDefault, StmtFunctionDef};

use super::call::Call;
use super::places::label;
use super::sinks::QUERY_FUNCTIONS;
use super::value::{Hazard, Origin, PATH, Value, listed};

/// What a client controls of a request in Flask, Django, Starlette, aiohttp, Bottle or Tornado.
const REQUEST_PARTS: &str = "COOKIES FILES GET META POST args arguments body cookies data files \
    form forms full_path get_data get_json headers json match_info matchdict params path path_info \
    path_params post query query_params query_string stream url values view_args";
const REMOTE_METHODS: &str = "get_argument get_arguments get_body_argument get_query_argument \
    recv recvfrom receive_text receive_json";
const ROUTES: &str = "api_route delete get patch post put route websocket";
const NUMBERS: &str = "abs bool float hash id int len ord round decimal.Decimal uuid.UUID \
    uuid.uuid4 range os.getpid time.time ipaddress.ip_address";
/// Functions whose result holds nothing but their arguments.
const PURE: &str = "bytes compile dict enumerate format frozenset list repr reversed set sorted \
    str tuple zip os.fspath os.path.dirname os.path.expanduser textwrap.dedent";
const JOINS: &str = "os.path.join posixpath.join ntpath.join";
const RESOLVERS: &str = "os.path.abspath os.path.normpath os.path.realpath";
const SHELL_QUOTES: &str = "shlex.quote shlex.join pipes.quote shlex_quote";
const SQL_QUOTES: &str = "Identifier Literal Placeholder escape_string quote_ident quote_name";
/// Methods of query builders, which bind their arguments as values.
const BINDERS: &str = "bindparams filter filter_by limit offset order_by params values where";
const FILE_NAMES: &str = "basename safe_join secure_filename get_valid_filename";

/// Whether a web framework calls the function with parts of a request.
pub(super) fn is_handler(function: &StmtFunctionDef) -> bool {
    let routed = function.decorator_list.iter().any(|decorator| {
        let Expr::Call(call) = &decorator.expression else { return false };
        let first = call.arguments.args.first().and_then(Expr::as_string_literal_expr);
        // The slash tells `@app.patch("/items")` from `@mock.patch("os.system")`.
        label(&call.func).is_some_and(|name| listed(ROUTES, name))
            && first
                .is_some_and(|path| path.value.to_str().starts_with('/') || path.value.is_empty())
    });
    // A Django view takes the request, and then the parts of its URL.
    let mut names = function.parameters.args.iter().map(|parameter| parameter.name().as_str());
    routed
        || match names.next() {
            Some("self") => listed(ROUTES, &function.name) && names.next() == Some("request"),
            first => {
                first == Some("request")
                    && !function.name.starts_with(['_'])
                    && !function.name.starts_with("test")
            }
        }
}

pub(super) fn parameter(parameter: &ParameterWithDefault, in_handler: bool, line: usize) -> Value {
    let annotation = parameter.annotation().and_then(label);
    let injected = parameter.default().and_then(|default| label(&default.as_call_expr()?.func));
    if matches!(parameter.name().as_str(), "request" | "req") || annotation == Some("Request") {
        Value::from(Origin::Parameter, 0).named("request")
    } else if annotation.is_some_and(|name| listed("int float bool UUID", name)) {
        Value::default()
    } else if in_handler && injected != Some("Depends") {
        Value::from(Origin::Remote, line)
    } else {
        Value::from(Origin::Parameter, 0)
    }
}

/// What a value is, given its names.
pub(super) fn named(value: Value, line: impl Fn() -> usize) -> Value {
    let source = if value.is(&["sys.argv"]) {
        Value::from(Origin::Operator, line())
    } else if value.is(&["os.environ", "os.environb", "os.getenv"]) {
        // Paths are what variables are mostly for.
        Value::from(Origin::Operator, line()).without(Hazard::PATHS).or(&Value::unknown())
    } else if value.is(&["sys.stdin", "input", "raw_input", "cgi.FieldStorage"]) {
        Value::from(Origin::Remote, line())
    } else if value.is(&["os.sep", "os.path.sep"]) {
        Value::text("/")
    } else if value.is(&["__file__", "__name__", "sys.executable"]) {
        Value::default()
    } else {
        return value;
    };
    source.named_after(&value, "")
}

/// What `owner.name` is, given that nothing more than `value` is known of it.
pub(super) fn attribute(
    owner: &Value,
    name: &str,
    value: Value,
    line: impl Fn() -> usize,
) -> Value {
    let of_request = owner.is(&["request"]) || owner.ends_with(&[".request"]);
    if of_request && listed(REQUEST_PARTS, name) || listed(REMOTE_METHODS, name) {
        Value::from(Origin::Remote, line())
    } else if matches!(name, "parse_args" | "parse_known_args") {
        Value::from(Origin::Operator, line())
    } else if owner.is(&[PATH]) && matches!(name, "name" | "stem" | "suffix") {
        value.without(Hazard::PATHS)
    } else if owner.is(&[PATH]) && name == "parent" {
        value.named(PATH)
    } else if name == "request" {
        value.named("request")
    } else {
        named(value, line)
    }
}

/// What a call of a library's function returns.
pub(super) fn result(call: &Call) -> Value {
    let Call { callee, receiver, method, .. } = call;
    let arguments = Value::mix(call.arguments());
    let is_called = |list: &str| {
        let mut last_parts = callee.names.iter().filter_map(|name| name.rsplit('.').next());
        listed(list, method) || last_parts.any(|name| listed(list, name))
    };
    let joined = || {
        let parts = call.positional.iter().map(Value::derived);
        parts.reduce(|path, part| Value::join(&path, &part)).unwrap_or_default()
    };
    let resolved = |mut path: Value| {
        path.resolved = true;
        path
    };
    if callee.is(&["__import__", "importlib.import_module"])
        && let Some(module) = call.positional.first().and_then(Value::as_text)
    {
        Value::unknown().named(module)
    } else if callee.is_listed(NUMBERS) || matches!(*method, "hexdigest" | "isoformat") {
        Value::default()
    } else if callee.is_listed(SHELL_QUOTES) {
        arguments.without(&[Hazard::Shell])
    } else if callee.is_listed(QUERY_FUNCTIONS) {
        // This call is the one to report, and not a later one that runs its result.
        Value::mix([callee, &arguments]).without(&[Hazard::Sql])
    } else if listed(BINDERS, method) {
        Value::mix([callee, &arguments.processed().without(&[Hazard::Sql])])
    } else if is_called(SQL_QUOTES) {
        arguments.without(&[Hazard::Sql])
    } else if is_called(FILE_NAMES) {
        arguments.without(Hazard::PATHS)
    } else if callee.is_listed(JOINS) {
        joined()
    } else if callee.is(&["pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath"]) {
        joined().named(PATH)
    } else if callee.is_listed(RESOLVERS) {
        resolved(arguments)
    } else if let (true, [only]) = (callee.is(&["str"]), &call.positional[..]) {
        if only.resolved { resolved(arguments) } else { arguments }
    } else if callee.is_listed(PURE) || is_called("SQL") {
        arguments
    } else {
        match *method {
            "resolve" if receiver.is(&[PATH]) => resolved(receiver.derived().named(PATH)),
            "glob" | "iterdir" | "open" | "read_bytes" | "read_text" | "rglob" => {
                Value::mix([callee, &arguments, &Value::unknown()]).named_after(callee, "()")
            }
            "joinpath" => Value::join(receiver, &arguments).named(PATH),
            "format" | "format_map" | "join" | "replace" | "substitute" => {
                Value::concatenate(receiver, &arguments)
            }
            // A key only chooses among what the container holds, or else the default.
            "get" | "pop" => Value::mix(call.positional.iter().skip(1).chain([callee])),
            _ => Value::mix([callee, &arguments.processed()]).named_after(callee, "()"),
        }
    }
}
