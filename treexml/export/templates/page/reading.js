// What an entry in the form means. The result has a `value`, and a `remark` where that may come
// as a surprise; or a `problem`; or, for a missing value, neither.
const MEASURES = {
  number: { readings: numberReadings, spell: String, wanted: "a number, like 12.5" },
  date: { readings: dateReadings, spell: spellDate, wanted: "a date, like 2024-01-31" },
  clock: { readings: timeReadings, spell: spellClock, wanted: "a time, like 13:45" },
  duration: {
    readings: (text) => (text.includes(":") ? timeReadings(text) : numberReadings(text)),
    spell: (seconds) => `${seconds} seconds`,
    wanted: "a length of time, like 1:30:00, or a number of seconds",
  },
};

function measureOf({ kind, notation, unit }) {
  if (kind === "date") return MEASURES.date;
  if (notation === "clock") return MEASURES.clock;
  return unit === "seconds" ? MEASURES.duration : MEASURES.number;
}

function spellDate(milliseconds) {
  const hasTime = milliseconds % (1000 * SECONDS_PER_DAY) !== 0;
  const style = { dateStyle: "long", timeStyle: hasTime ? "long" : undefined, timeZone: "UTC" };
  return new Date(milliseconds).toLocaleString("en-GB", style);
}

function spellClock(seconds) {
  if (seconds < 0 || seconds >= SECONDS_PER_DAY) return `${seconds} seconds from midnight`;
  const style = { timeStyle: seconds % 60 ? "medium" : "short", timeZone: "UTC" };
  return new Date(1000 * seconds).toLocaleString("en-GB", style);
}

function isMissing(text, { missingTexts, missingNumbers }) {
  const numbers = [...numberReadings(text).values()];
  return (
    rules.noNumber.includes(text.toLowerCase()) ||
    missingTexts.includes(text) ||
    (numbers.length > 0 && numbers.every((number) => missingNumbers.includes(number)))
  );
}

// The number that a label such as "<=30" or "true" stands for, if the text is one.
function namedNumber(text, { namedNumbers }) {
  return namedNumbers.find(([name]) => name === text.toLowerCase())?.[1];
}

function readEntry(text, attribute) {
  if (!text) return {};
  if (attribute.kind === "nominal") return { value: Number(text) };
  if (isMissing(text, attribute)) return { remark: "Read as unknown." };
  const { readings: read, spell, wanted } = measureOf(attribute);
  const named = namedNumber(text, attribute);
  const readings = named === undefined ? read(text) : new Map([[ANY, named]]);
  const [first, second] = new Set(readings.values());
  if (first === undefined) return { problem: `This is not ${wanted}.` };
  if (second === undefined) {
    const isPlain = spell(first) === text || /^\d{4}-\d\d-\d\d$/.test(text);
    return { value: first, remark: isPlain ? "" : `Read as ${spell(first)}.` };
  }
  // The training data's notation decides. Without one, only a plain decimal is beyond doubt.
  const value = readings.get(
    attribute.notation ?? (text.includes(",") ? undefined : "decimal-point"),
  );
  if (value === undefined) {
    return { problem: `This could be ${spell(first)} or ${spell(second)}. Type ${wanted}.` };
  }
  return {
    value,
    remark: `Read as ${spell(value)}, not ${spell(value === first ? second : first)}.`,
  };
}
