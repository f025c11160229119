// Numbers, times and dates as people write them. This follows treexml/data/notation/, whose
// patterns come with the model. A text's readings map each notation that can read it to its value.
const { notation: rules } = model;
const SECONDS_PER_DAY = 86400;
const ANY = null; // Stands for the notation where that does not matter.

const whole = (source) => new RegExp(`^(?:${source})$`, "i");
const NUMBERS = rules.numbers.map(([notation, source]) => [notation, whole(source)]);
const DATES = rules.dates.map(([notation, source]) => [notation, whole(source)]);
const TIME = whole(rules.time);
const INFINITY = /^[+-]?inf(inity)?$/i;
const ISO_DATE =
  /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d:[\d:.,]+) ?(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)$/;

function numberReadings(typed) {
  const text = [...typed].map((character) => rules.toAscii[character] ?? character).join("");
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

// Seconds, or NaN.
function secondsOf(text) {
  const match = TIME.exec(text);
  if (!match) return NaN;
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

function fullYear(digits) {
  if (digits.length > 2) return Number(digits);
  const first = rules.firstTwoDigitYear;
  return first + ((Number(digits) + 100 - (first % 100)) % 100);
}

// From 0 for January, or -1.
function monthIndex(text) {
  if (/^\d/.test(text)) return text - 1;
  return rules.months.findIndex((name) => name.startsWith(text.toLowerCase().replace(".", "")));
}

// Milliseconds since 1970, or NaN if there is no such day or time.
function millisecondsOf({ year, month, day, time = "0:00" }, secondsAhead = 0) {
  const midnight = new Date(0);
  midnight.setUTCFullYear(fullYear(year), monthIndex(month), Number(day));
  const seconds = secondsOf(time);
  const exists =
    fullYear(year) > 0 && midnight.getUTCMonth() === monthIndex(month) && seconds < SECONDS_PER_DAY;
  return exists ? (1000 * midnight + Math.round(1e6 * (seconds - secondsAhead))) / 1000 : NaN;
}

function dateReadings(text) {
  const readings = new Map();
  const zoned = ISO_DATE.exec(text);
  if (zoned) {
    const [, year, month, day, time, sign, hours = 0, minutes = 0] = zoned;
    const secondsAhead = (hours * 3600 + minutes * 60) * (sign === "-" ? -1 : 1);
    readings.set(ANY, millisecondsOf({ year, month, day, time }, secondsAhead));
  }
  for (const [notation, pattern] of DATES) {
    const match = pattern.exec(text);
    if (match) readings.set(notation, millisecondsOf(match.groups));
  }
  return new Map([...readings].filter(([, value]) => !Number.isNaN(value)));
}
