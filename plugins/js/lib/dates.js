// `Date.parse` by V8's rules. The standard leaves open whatever is not ISO 8601, and there the engine
// accepts what V8 refuses, as 2020-00-10, and reads some texts as other days.

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** Each zone's hours from UTC. */
const ZONES = {
  __proto__: null,
  ut: 0,
  utc: 0,
  z: 0,
  gmt: 0,
  edt: -4,
  est: -5,
  cdt: -5,
  cst: -6,
  mdt: -6,
  mst: -7,
  pdt: -7,
  pst: -8,
};

/** As much of an ISO date as a text starts with. */
const ISO_DAY =
  /^(\d{4}|(?!-0{6})[+-]\d{6})(?!\d)(?:-(?:(0[1-9]|1[0-2])(?!\d)(?:-(?:(0[1-9]|[12]\d|3[01])(?!\d))?)?)?)?/;
const ISO_TIME = /^t(\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?:z|([+-])([01]\d|2[0-3]):?([0-5]\d))?$/;
/** A number, a word, a comment in parentheses, or any other character. */
const TOKEN = /\d+|[^\0-@\s]+|\((?:[^()]|\([^()]*\)?)*\)?|./gs;

const isNumber = (token = "") => token >= "0" && token < ":";
const isSign = (token) => token === "+" || token === "-";
const milliseconds = (digits) => Number(digits.padEnd(3, "0").slice(0, 3));

/** What has been read of a date. Each method that reads returns false if the text is no date. */
class Reading {
  days = [];
  times = [];
  month;
  /** 0 after AM, and 12 after PM. */
  halfDay;
  zone = {};
  hasNumber = false;

  expectsTime(number) {
    return (
      this.times.length > 0 &&
      this.times.length < 4 &&
      number < (this.times.length === 3 ? 1000 : 60)
    );
  }

  endTime(...numbers) {
    this.times.push(...numbers);
    while (this.times.length < 4) this.times.push(0);
    this.times.length = 4;
  }

  readNumber(number, rest) {
    const skip = (symbol) => rest[0] === symbol && rest.shift();
    this.hasNumber = true;
    if (skip(":")) {
      if (skip(":")) return this.times.push(number, 0) === 2;
      skip(".");
      return this.times.push(number) <= 4;
    }
    if (skip(".") && this.expectsTime(number)) {
      if (!isNumber(rest[0])) return false;
      this.endTime(number, milliseconds(rest.shift()));
    } else if (this.zone.hours !== undefined && this.zone.minutes === undefined && number < 60) {
      this.zone.minutes = number;
    } else if (this.expectsTime(number)) {
      this.endTime(number);
      return /^[\sz+-]?$/.test(rest[0] ?? "");
    } else {
      skip("-");
      return this.days.push(number) <= 3;
    }
    return true;
  }

  readWord(word, rest) {
    if ((word === "am" || word === "pm") && this.times.length > 0) {
      this.halfDay = word === "am" ? 0 : 12;
    } else if (MONTHS.includes(word.slice(0, 3))) {
      this.month = MONTHS.indexOf(word.slice(0, 3)) + 1;
      if (rest[0] === "-") rest.shift();
    } else if (word in ZONES && this.hasNumber) {
      this.zone = { sign: ZONES[word] < 0 ? -1 : 1, hours: Math.abs(ZONES[word]), minutes: 0 };
    } else {
      // Other words may only come before the date.
      return !this.hasNumber && !isNumber(rest[0]);
    }
    return true;
  }

  readOffset(sign, rest) {
    const digits = isNumber(rest[0]) ? rest.shift() : "";
    const number = Number(digits);
    this.zone = { sign: sign === "-" ? -1 : 1, hours: number };
    if (rest[0] === ":") return true;
    if (digits.length > 2) this.zone.hours = Math.floor(number / 100);
    this.zone.minutes = digits.length > 2 ? number % 100 : 0;
    this.hasNumber = true;
    return digits.length > 0 && digits.length <= 4;
  }

  read(token, rest) {
    if (isNumber(token)) return this.readNumber(Number(token), rest);
    if (/^[^\0-@\s]/.test(token)) return this.readWord(token, rest);
    const isUtc = this.zone.hours === 0 && this.zone.minutes === 0;
    if (isSign(token) && (isUtc || this.times.length > 0)) return this.readOffset(token, rest);
    return !((isSign(token) || token === ")") && this.hasNumber);
  }

  /** The year, the month and the day. A number that can be no day is taken for the year. */
  date() {
    const [first, second = 1, third = 1] = this.days;
    const startsWithYear = first < 1 || first > 31;
    let date = startsWithYear ? [first, second, third] : [third, first, second];
    if (this.month)
      date = startsWithYear ? [first, this.month, second] : [second, this.month, first];
    if (date[0] >= 0 && date[0] < 100) date[0] += date[0] < 50 ? 2000 : 1900;
    return date;
  }
}

/** The milliseconds since 1970, or NaN if a part is out of its range. */
function timeOf([year, month = 1, day = 1], times, { sign = 1, hours = 0, minutes = 0 }) {
  const [hour = 0, minute = 0, second = 0, millisecond = 0] = times;
  const clock = ((hour * 60 + minute) * 60 + second) * 1000 + millisecond;
  if (!(month >= 1 && month <= 12 && day >= 1 && day <= 31)) return NaN;
  if (minute > 59 || second > 59 || millisecond > 999 || clock > 864e5) return NaN;
  // With years that start in March, the leap day is the last.
  const years = month < 3 ? year - 1 : year;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  const days =
    years * 365 + leapDays + Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 719469;
  const time = days * 864e5 + clock - sign * (hours * 60 + minutes) * 6e4;
  return Math.abs(time) <= 864e13 ? time : NaN;
}

module.exports = function parseDate(given) {
  const text = given.toLowerCase();
  const [start = "", ...fields] = ISO_DAY.exec(text) ?? [];
  const days = fields.filter(Boolean).map(Number);
  const rest = text.slice(start.length);
  const isIso = start !== "" && !start.endsWith("-");
  if (isIso && rest === "") return timeOf(days, [], {});
  if (isIso && /^t(?![^\0-@\s])/.test(rest)) {
    const [, hour, minute, second = 0, fraction = "", sign, hours = 0, minutes = 0] =
      ISO_TIME.exec(rest) ?? [];
    const times = [Number(hour), Number(minute), Number(second), milliseconds(fraction)];
    return timeOf(days, times, {
      sign: sign === "-" ? -1 : 1,
      hours: Number(hours),
      minutes: Number(minutes),
    });
  }

  const reading = Object.assign(new Reading(), { days, hasNumber: days.length > 0 });
  const tokens = rest.match(TOKEN) ?? [];
  while (tokens.length > 0) if (!reading.read(tokens.shift(), tokens)) return NaN;
  const { times, halfDay, zone } = reading;
  if (days.length === 0 || (halfDay !== undefined && times[0] > 12)) return NaN;
  if (halfDay !== undefined) times[0] = (times[0] % 12) + halfDay;
  return timeOf(reading.date(), times, zone);
};
