// Reads numbers, times and dates as treexml/data/notation.py does, with the patterns that the page's
// data takes from it. Each reader returns "readings": a Map from each notation that fits to a value.
const { notation: rules } = model;
const SECONDS_PER_DAY = 86400;
const ANY = null; // The key of a reading that is the same in every notation.

const whole = (source) => new RegExp(`^(?:${source})$`, "i");
const NUMBERS = rules.numbers.map(([notation, source]) => [notation, whole(source)]);
const DATES = rules.dates.map(([notation, source]) => [notation, whole(source)]);
const TIME = whole(rules.time);
const DURATION = whole(rules.duration);
const DIGITS = /^[-+]?[0-9.,]([0-9.,' ]*[0-9.])?$/; // What may stand beside a unit.
const INFINITY = /^[+-]?inf(inity)?$/i;
// In an ISO date, Python drops these digits instead of rounding them.
const BELOW_MICROSECONDS = /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d{6})\d+/;
const ISO_DATE =
  /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d:[\d:.,]+) ?(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)$/;

const toAscii = (text) => [...text].map((letter) => rules.toAscii[letter] ?? letter).join("");

function numberReadings(typed) {
  const text = toAscii(typed);
  if (INFINITY.test(text)) return new Map([[ANY, text.startsWith("-") ? -Infinity : Infinity]]);
  const readings = new Map();
  for (const [notation, pattern] of NUMBERS) {
    const plain =
      notation === "decimal-point"
        ? text.replace(/[, ']/g, "")
        : text.replace(/[. ']/g, "").replace(",", ".");
    if (pattern.test(text) && Number.isFinite(Number(plain))) readings.set(notation, Number(plain));
  }
  return readings;
}

// Returns the number in a text such as "45 km", "-$1,250" or "($5)", or "" if it lacks this unit.
function withoutUnit(typed, { name, isCurrency }) {
  const text = toAscii(typed).replace("％", "%");
  const [, sign, rest] = /^([-+]?)(.*)$/s.exec(text.replace(/^\((.*)\)$/, "-$1"));
  if (isCurrency && rest.startsWith(name)) return sign + rest.slice(name.length).trimStart();
  if (text.replace(/^1\s?/, "") + "s" === name) return "1"; // As in "1 year".
  return text.endsWith(name) ? text.slice(0, -name.length).replace(/\s$/, "") : "";
}

// Moves a number's decimal point. Multiplying would not always give the nearest float.
function shiftPoint(number, places) {
  const [digits, exponent] = number.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}

// Reads a number that is bare or has the attribute's unit. A percentage becomes a fraction.
function amountReadings(text, { unit }) {
  const number = unit ? withoutUnit(text, unit) : "";
  if (!DIGITS.test(number)) return numberReadings(text);
  const readings = [...numberReadings(number)];
  return new Map(readings.map(([notation, value]) => [notation, shiftPoint(value, -unit.shift)]));
}

// Returns the seconds in a text such as "2h 50m", or NaN.
function durationSeconds(text) {
  const counts = DURATION.exec(text)?.slice(1);
  if (!counts) return NaN;
  const total = rules.durationParts.reduce((sum, [, size], i) => sum + size * (counts[i] ?? 0), 0);
  return Number(total.toFixed(9)) * (text.startsWith("-") ? -1 : 1);
}

// Returns the seconds in a time of day or a duration, or NaN.
function secondsOf(text) {
  const match = TIME.exec(text);
  if (!match) return durationSeconds(text);
  const { days = 0, minus, minutes, seconds, half } = match.groups;
  let hours = Number(match.groups.hours);
  if (half) {
    if (hours < 1 || hours > 12) return NaN;
    hours = (hours % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  } else if (hours > 24 && !seconds) {
    return NaN; // 45:30 is more likely minutes and seconds.
  }
  const total =
    days * SECONDS_PER_DAY + hours * 3600 + minutes * 60 + Number(seconds?.replace(",", ".") ?? 0);
  return Number(total.toFixed(9)) * (minus ? -1 : 1);
}

function timeReadings(text) {
  const seconds = secondsOf(text);
  return new Map(Number.isNaN(seconds) ? [] : [[ANY, seconds]]);
}

function fullYear(digits, first) {
  if (digits.length > 2) return Number(digits);
  return first + ((Number(digits) + 100 - (first % 100)) % 100);
}

// Returns the month, from 0 for January, or -1 if the text names none.
function monthIndex(text) {
  if (/^\d/.test(text)) return text - 1;
  return rules.months.findIndex((name) => name.startsWith(text.toLowerCase().replace(".", "")));
}

// Returns milliseconds since 1970, or NaN if there is no such day or time.
function millisecondsOf({ year, month, day, time = "0:00" }, secondsAhead = 0) {
  const midnight = new Date(0);
  midnight.setUTCFullYear(Number(year), monthIndex(month), Number(day));
  const seconds = secondsOf(time);
  const exists =
    year > 0 && midnight.getUTCMonth() === monthIndex(month) && seconds < SECONDS_PER_DAY;
  return exists ? (1000 * midnight + Math.round(1e6 * (seconds - secondsAhead))) / 1000 : NaN;
}

function dateReadings(typed, { firstTwoDigitYear }) {
  const text = typed.replace(BELOW_MICROSECONDS, "$1");
  const readings = new Map();
  const zoned = ISO_DATE.exec(text);
  if (zoned) {
    const [, year, month, day, time, sign, hours = 0, minutes = 0] = zoned;
    const secondsAhead = (hours * 3600 + minutes * 60) * (sign === "-" ? -1 : 1);
    readings.set(ANY, millisecondsOf({ year, month, day, time }, secondsAhead));
  }
  for (const [notation, pattern] of DATES) {
    const match = pattern.exec(text);
    if (!match) continue;
    const year = fullYear(match.groups.year, firstTwoDigitYear);
    const day = match.groups.day || "1"; // A month stands for its first day.
    readings.set(notation, millisecondsOf({ ...match.groups, year, day }));
  }
  return new Map([...readings].filter(([, value]) => !Number.isNaN(value)));
}
