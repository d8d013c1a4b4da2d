// The methods that depend on a locale, for engines without ICU, whose own give other results than
// Node's without a word. These give Node's result for American English and UTC, or else throw.
// The built-in `js` plugin uses them too.

export function unsupported(what) {
  const error = new RangeError(`unsupported: ${what} is not available in this sandbox`);
  return Object.assign(error, { code: "ERR_UNSUPPORTED" });
}

/** Throws unless the locale is American English, and each option that is given is one of `known`. */
function check(method, locales, options, known) {
  const [locale = "en"] = [locales].flat();
  if (!/^en(-US)?$/i.test(locale)) throw unsupported(`${method} for the locale ${locale}`);
  for (const [name, value] of Object.entries(options ?? {})) {
    const allowed = known[name];
    if (value === undefined || allowed === Number || allowed?.includes(value)) continue;
    throw unsupported(`${method} with ${name}: ${value}`);
  }
}

/** The characters that can be compared, in Unicode's order. A capital has its small letter's place. */
const ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
/** The accents that can be compared, in order. */
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0327\u0328\u0304";
const DIGIT = ORDER.indexOf("0");

const COLLATOR_OPTIONS = {
  numeric: [true, false],
  sensitivity: ["base", "accent", "case", "variant"],
  usage: ["sort"],
};

/** What a text is compared by: first its letters, then their accents, and then their case. */
function sortKey(text, isNumeric) {
  const key = { letters: [], accents: [], cases: [] };
  const plain = text.normalize("NFD");
  for (let at = 0; at < plain.length; at++) {
    const character = plain[at];
    const isCapital = character >= "A" && character <= "Z";
    const place = ORDER.indexOf(isCapital ? character.toLowerCase() : character);
    if (place < 0 && ACCENTS.includes(character) && typeof key.letters.at(-1) === "number") {
      key.accents.push(ACCENTS.indexOf(character) + 1);
      continue;
    }
    if (isNumeric && character >= "0" && character <= "9") {
      const [all, digits] = /^0*(\d+)/.exec(plain.slice(at));
      key.letters.push(DIGIT, digits.length, ...Array.from(digits, Number));
      at += all.length - 1;
    } else {
      // A character whose place is unknown stands for itself, since it at least equals itself.
      key.letters.push(place < 0 ? character : place);
    }
    key.accents.push(0);
    key.cases.push(Number(isCapital));
  }
  return key;
}

function compareLevel(a, b) {
  for (let at = 0; at < a.length || at < b.length; at++) {
    if (a[at] === b[at]) continue;
    const unknown = [a[at], b[at]].find((item) => typeof item === "string");
    if (unknown !== undefined) {
      const what = `localeCompare of ${JSON.stringify(unknown)}, as of anything but ASCII and accented Latin letters,`;
      throw unsupported(what);
    }
    return (a[at] ?? -1) < (b[at] ?? -1) ? -1 : 1;
  }
  return 0;
}

function compare(first, second, { numeric = false, sensitivity = "variant" }) {
  const a = sortKey(first, numeric);
  const b = sortKey(second, numeric);
  return (
    compareLevel(a.letters, b.letters) ||
    (["accent", "variant"].includes(sensitivity) ? compareLevel(a.accents, b.accents) : 0) ||
    (["case", "variant"].includes(sensitivity) ? compareLevel(a.cases, b.cases) : 0)
  );
}

const NUMBER_OPTIONS = {
  currency: ["USD"],
  maximumFractionDigits: Number,
  minimumFractionDigits: Number,
  minimumIntegerDigits: Number,
  style: ["decimal", "percent", "currency"],
  useGrouping: [true, false],
};

/** The least and the most digits that each style has after the point. */
const FRACTIONS = { decimal: [0, 3], percent: [0, 0], currency: [2, 2] };

/** A number's size times ten to a power, rounded from the digits that it prints with, half up. */
function scaled(size, power) {
  const [, whole, fraction = "", exponent = 0] = /^(\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(`${size}`);
  const shift = BigInt(power + Number(exponent) - fraction.length);
  const digits = BigInt(whole + fraction);
  return shift >= 0 ? digits * 10n ** shift : (digits * 2n + 10n ** -shift) / (2n * 10n ** -shift);
}

function formatNumber(value, options) {
  const { style = "decimal", useGrouping = true, minimumIntegerDigits = 1 } = options;
  if (style === "currency" && !options.currency) {
    throw new TypeError("Currency code is required with currency style.");
  }
  const [usualLeast, usualMost] = FRACTIONS[style];
  const least =
    options.minimumFractionDigits ??
    Math.min(usualLeast, options.maximumFractionDigits ?? usualLeast);
  const most = options.maximumFractionDigits ?? Math.max(usualMost, least);
  if (!(least >= 0 && least <= most && most <= 20)) {
    throw new RangeError("maximumFractionDigits value is out of range.");
  }
  const size = value < 0 ? -value : value;
  let text = Number.isNaN(value) ? "NaN" : "∞";
  if (size < Infinity) {
    const power = style === "percent" ? most + 2 : most;
    const digits = `${scaled(size, power)}`.padStart(most + minimumIntegerDigits, "0");
    const whole = digits.slice(0, digits.length - most);
    const fraction = digits.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
    text =
      (useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) + (fraction && `.${fraction}`);
  }
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return `${sign}${style === "currency" ? "$" : ""}${text}${style === "percent" ? "%" : ""}`;
}

function formatDay(date) {
  if (date.getUTCFullYear() < 1)
    throw unsupported("formatting a date before the year 1 for a locale");
  return `${date.getUTCMonth() + 1}/${date.getUTCDate()}/${date.getUTCFullYear()}`;
}

function formatTime(date) {
  const hours = date.getUTCHours();
  return `${hours % 12 || 12}${date.toISOString().slice(-11, -5)} ${hours < 12 ? "AM" : "PM"}`;
}

function dateMethod(name, format) {
  return function formatDate(locales, options) {
    check(name, locales, options, { timeZone: ["UTC"] });
    return Number.isNaN(this.getTime()) ? "Invalid Date" : format(this);
  };
}

function caseMethod(name, convert) {
  return function convertCase(locales) {
    const [locale = "en"] = [locales].flat();
    // Only these languages have rules of their own.
    if (/^(az|el|hy|lt|tr)\b/i.test(locale)) throw unsupported(`${name} for the locale ${locale}`);
    return `${this}`[convert]();
  };
}

function numberMethod(locales, options) {
  check("toLocaleString", locales, options, NUMBER_OPTIONS);
  return formatNumber(this.valueOf(), options ?? {});
}

/** The methods, by the built-in class whose prototype they belong on. */
export const methods = {
  Array: {
    toLocaleString(...args) {
      return Array.from(this, (item) => item?.toLocaleString(...args)).join(",");
    },
  },
  BigInt: { toLocaleString: numberMethod },
  Number: { toLocaleString: numberMethod },
  Date: {
    toLocaleDateString: dateMethod("toLocaleDateString", formatDay),
    toLocaleString: dateMethod(
      "toLocaleString",
      (date) => `${formatDay(date)}, ${formatTime(date)}`,
    ),
    toLocaleTimeString: dateMethod("toLocaleTimeString", formatTime),
  },
  String: {
    localeCompare(other, locales, options) {
      if (locales || options) check("localeCompare", locales, options, COLLATOR_OPTIONS);
      return compare(`${this}`, `${other}`, options ?? {});
    },
    toLocaleLowerCase: caseMethod("toLocaleLowerCase", "toLowerCase"),
    toLocaleUpperCase: caseMethod("toLocaleUpperCase", "toUpperCase"),
  },
};

/** Two of `Intl`'s classes, each with its main method. They can be called without `new`. */
export const intl = {
  Collator: function Collator(locales, options) {
    check("Intl.Collator", locales, options, COLLATOR_OPTIONS);
    return { compare: (a, b) => compare(`${a}`, `${b}`, options ?? {}) };
  },
  NumberFormat: function NumberFormat(locales, options) {
    check("Intl.NumberFormat", locales, options, NUMBER_OPTIONS);
    return {
      format: (value) => formatNumber(typeof value === "bigint" ? value : +value, options ?? {}),
    };
  },
};

const OTHERS =
  "DateTimeFormat DisplayNames ListFormat Locale PluralRules RelativeTimeFormat Segmenter";
for (const name of OTHERS.split(" ")) {
  intl[name] = function refuse() {
    throw unsupported(`Intl.${name}`);
  };
}
