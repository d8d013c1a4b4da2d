// The options of the `node` command, by their long names.

/** Each option's default. A list collects values, a string takes one, and the rest are flags. */
const options = {
  "--check": false,
  "--disable-warning": [],
  "--eval": undefined,
  "--help": false,
  "--import": [],
  "--input-type": "",
  "--conditions": [],
  "--env-file": [],
  "--no-deprecation": false,
  "--no-warnings": false,
  "--print": false,
  "--require": [],
  "--test": false,
  "--test-concurrency": "",
  "--test-force-exit": false,
  "--test-name-pattern": [],
  "--test-only": false,
  "--test-reporter": [],
  "--test-reporter-destination": [],
  "--test-timeout": "",
  "--unhandled-rejections": "",
  "--version": false,
};

const SHORT = {
  "-c": "--check",
  "-C": "--conditions",
  "-e": "--eval",
  "-h": "--help",
  "-p": "--print",
  "-r": "--require",
  "-v": "--version",
};

/** Options that ask for what is always so here, or that change no result. */
const NEEDLESS =
  /^--(experimental-(strip-types|transform-types|detect-module|require-module|json-modules|modules)|enable-source-maps|max[-_](old|semi)[-_]space[-_]size=\d+|stack[-_]size=\d+|trace-(warnings|uncaught|deprecation))$/;

/** Takes the options from the start of a command line, and returns them. Throws a message. */
function takeOptions(args) {
  const taken = [];
  while (args[0]?.startsWith("-") && args[0] !== "-") {
    const arg = args.shift();
    if (arg === "--") break;
    taken.push(arg);
    if (arg === "-pe") options["--print"] = true;
    const equals = arg.indexOf("=");
    const written = equals < 0 ? arg : arg.slice(0, equals);
    const name = written === "-pe" ? "--eval" : (SHORT[written] ?? written);
    if (!Object.hasOwn(options, name)) {
      if (NEEDLESS.test(arg)) continue;
      throw `the option ${written} is unknown, or unsupported in this sandbox; see node --help`;
    }
    if (typeof options[name] === "boolean") {
      options[name] = true;
      continue;
    }
    if (equals < 0 && args.length === 0) throw `${written} requires an argument`;
    if (equals < 0) taken.push(args[0]);
    const value = equals < 0 ? args.shift() : arg.slice(equals + 1);
    if (Array.isArray(options[name])) options[name].push(value);
    else options[name] = value;
  }
  return taken;
}

module.exports = { options, takeOptions };
