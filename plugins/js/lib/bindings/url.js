// URL parsing. Node keeps a URL as its text and the places of its parts, which src/urls.rs finds.

const { system, unsupported } = require("../engine.js");

const ABSENT = 2 ** 32 - 1;
/** Node's numbers for the special schemes. Any other has 1. */
const SCHEMES = ["http", undefined, "https", "ws", "ftp", "wss", "file"];
/** The parts that can be set, by Node's numbers. */
const PARTS = [
  "protocol",
  "host",
  "hostname",
  "port",
  "username",
  "password",
  "pathname",
  "search",
  "hash",
];

/** The places of the parts of the URL that was last parsed. */
const urlComponents = new Uint32Array(9);

/** Returns a host name, or throws if it needs the Unicode tables that are left out. */
function asciiOnly(host) {
  if (/[\x80-\uffff]|%[89a-f][\da-f]/i.test(host))
    throw unsupported("a host name that is not ASCII");
  return host;
}

function published(url) {
  if (url === null) return undefined;
  const scheme = SCHEMES.indexOf(url.href.slice(0, url.schemeEnd));
  // In Node the host starts at the @ before it.
  const hostStart = url.href[url.hostStart - 1] === "@" ? url.hostStart - 1 : url.hostStart;
  urlComponents.set([
    url.schemeEnd + 1,
    url.usernameEnd,
    hostStart,
    url.hostEnd,
    url.port ?? ABSENT,
    url.pathStart,
    url.queryStart ?? ABSENT,
    url.fragmentStart ?? ABSENT,
    scheme < 0 ? 1 : scheme,
  ]);
  return url.href;
}

function parse(input, base, mustParse) {
  const href = published(system("parseUrl", [input.toWellFormed(), base?.toWellFormed() ?? null]));
  if (href !== undefined) return href;
  for (const text of [input, base ?? ""])
    asciiOnly(/^\s*(?:[a-z]+:)?[/\\]{2}([^/\\?#]*)/i.exec(text)?.[1] ?? "");
  if (!mustParse) return undefined;
  const error = Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input });
  throw Object.assign(error, base === undefined ? {} : { base });
}

function update(href, action, value) {
  const part = PARTS[action];
  if (part === undefined) return parse(value, undefined, false);
  if (part.startsWith("host")) asciiOnly(value);
  return published(system("updateUrl", [href, part, value.toWellFormed()]));
}

function domainToASCII(domain) {
  const href = parse(`ws://${asciiOnly(domain)}`, undefined, false);
  return href?.slice(urlComponents[2], urlComponents[3]) ?? "";
}

function domainToUnicode(domain) {
  return require("node:punycode").toUnicode(domainToASCII(domain));
}

function format(href, hasFragment, isUnicode, hasSearch, hasAuth) {
  const url = new (require("internal/url").URL)(href);
  if (!hasFragment) url.hash = "";
  if (!hasSearch) url.search = "";
  if (!hasAuth) Object.assign(url, { username: "", password: "" });
  return isUnicode ? url.href.replace(url.hostname, domainToUnicode(url.hostname)) : url.href;
}

module.exports = {
  asciiOnly,
  canParse: (input, base) => parse(input, base, false) !== undefined,
  domainToASCII,
  domainToUnicode,
  format,
  parse,
  update,
  urlComponents,
};
