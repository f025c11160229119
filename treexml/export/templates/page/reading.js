// Works out what an entry in the form means, and writes values out for people.
const MEASURES = {
  number: { read: amountReadings, spell: spellNumber, wanted: "a number, like 12.5" },
  date: { read: dateReadings, spell: spellDate, wanted: "a date, like 2024-01-31" },
  clock: { read: timeReadings, spell: spellClock, wanted: "a time, like 13:45" },
  duration: {
    read: (text) => (timeReadings(text).size ? timeReadings(text) : numberReadings(text)),
    spell: spellDuration,
    wanted: "a length of time, like 1:30:00 or 1h 30m, or a number of seconds",
  },
};

const spell = (value, { measure, unit }) => MEASURES[measure].spell(value, unit);

function wanted(attribute) {
  const { measure, unit } = attribute;
  if (!unit) return MEASURES[measure].wanted;
  return `a number, like ${spell(shiftPoint(12.5, -unit.shift), attribute)}`;
}

function spellNumber(number, unit) {
  if (!unit || !Number.isFinite(number)) return String(number);
  const digits = shiftPoint(Math.abs(number), unit.shift);
  return `${number < 0 ? "-" : ""}${unit.before}${digits}${unit.after}`;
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

function spellDuration(seconds) {
  const parts = [];
  let rest = Math.abs(seconds);
  for (const [letter, size] of rules.durationParts) {
    const count = size > 1 ? Math.floor(rest / size) : Number(rest.toFixed(9));
    if (count) parts.push(`${count}${letter}`);
    rest %= size;
  }
  return `${seconds < 0 ? "-" : ""}${parts.join(" ") || "0s"}`;
}

// The number that a label such as "<=30" or "true" stands for, if the text is one.
function namedNumber(text, { namedNumbers }) {
  return namedNumbers.find(([name]) => name === text.toLowerCase())?.[1];
}

function isMissingText(text, { missingTexts, missingNumbers }) {
  return (
    rules.noNumber.includes(text.toLowerCase()) ||
    missingTexts.includes(text) ||
    (numberReadings(text).size > 0 && missingNumbers.includes(Number(text)))
  );
}

const UNKNOWN = { remark: "Read as unknown." };

// Returns the entry for a value. The value may be one that the model takes for "missing".
function entryOf(value, attribute) {
  if (attribute.missingValues.includes(value)) return UNKNOWN;
  return { value, remark: `Read as ${spell(value, attribute)}.` };
}

// Returns an entry, which has those of these fields that apply:
//   value: the code, number or milliseconds that `predict` would read, unless that is missing
//   remark: how the text was read, where that may come as a surprise
//   problem: why the text cannot be read
//   candidates: the possible values of an ambiguous text, such as 3.200
//   isUnsettled: whether `predict` would refuse to choose between them
function readEntry(text, attribute) {
  if (!text) return {};
  if (attribute.kind === "nominal") return { value: Number(text) };
  if (isMissingText(text, attribute)) return UNKNOWN;
  const named = namedNumber(text, attribute);
  if (named !== undefined) return entryOf(named, attribute);
  const readings = MEASURES[attribute.measure].read(text, attribute);
  // A bare number in a column of percentages is a fraction, but people may mean it as a percentage.
  const asPercent = attribute.unit?.shift ? amountReadings(`${text}%`, attribute).values() : [];
  const candidates = [...new Set([...readings.values(), ...asPercent])];
  if (!candidates.length) return { problem: `This is not ${wanted(attribute)}.` };
  if (candidates.length === 1) {
    const entry = entryOf(candidates[0], attribute);
    const isPlain = spell(candidates[0], attribute) === text || /^\d{4}-\d\d-\d\d$/.test(text);
    return isPlain && entry !== UNKNOWN ? { value: entry.value } : entry;
  }
  // The training data's notation decides. Without one, a text that has no comma is a decimal.
  const notation = attribute.notation ?? (text.includes(",") ? "" : "decimal-point");
  const [first, second] = new Set(readings.values());
  const usual = second === undefined ? first : readings.get(notation);
  if (usual === undefined) return { candidates, isUnsettled: true };
  const entry = entryOf(usual, attribute);
  const others = candidates.filter((value) => value !== usual).map((v) => spell(v, attribute));
  const remark = `${entry.remark} The answer is the same for ${listed(others)}.`;
  return { ...entry, candidates, remark };
}
