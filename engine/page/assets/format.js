// Numbers as text, spelled as `gridwalk show` spells them. What is missing is empty.

const isNumber = Number.isFinite;

function exponentText(value, decimals) {
  return value.toExponential(decimals).replace(/e([+-])(\d)$/, "e$10$2");
}

function scoreText(score) {
  if (!isNumber(score)) return "";
  const size = Math.abs(score);
  if (size > 0 && size < 1e-3) return exponentText(score, 2);
  if (size >= 1e4) return exponentText(score, 4);
  // Odd multiples of 1/32 are exact ties, which C++ rounds to even and toFixed rounds up.
  const tiesDown = (size * 32) % 2 === 1 && Math.floor(size * 1e4) % 2 === 0;
  return (tiesDown ? Math.trunc(score * 1e4) / 1e4 : score).toFixed(4);
}

function valueText(value, digits = 6) {
  if (!isNumber(value)) return typeof value === "string" ? value : "";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

function durationText(seconds) {
  if (!isNumber(seconds)) return "";
  if (seconds < 0.9995e-3) return `${(seconds * 1e6).toFixed(0)} µs`;
  if (seconds < 0.9995) return `${valueText(seconds * 1e3, 3)} ms`;
  if (seconds < 120) return `${valueText(seconds, 3)} s`;
  if (seconds < 7200) return `${valueText(seconds / 60, 3)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

function clockText(hours) {
  const minutes = ((Math.round(hours * 60) % 1440) + 1440) % 1440;
  return new Date(minutes * 60000).toISOString().slice(11, 16);
}

const countText = (count) => count.toLocaleString("en");
const percentText = (share) => `${Math.round(100 * share)}%`;

function counted(count, noun, plural = `${noun}s`) {
  return `${countText(count)} ${count === 1 ? noun : plural}`;
}

/** A metric's name as it would stand on an axis in print. */
function metricLabel(name) {
  if (/^(auc|rmse|mae|mse|f1|r2)$/.test(name)) return name.toUpperCase();
  const words = name.replaceAll("_", " ").replace(/\b(auc|rmse|mae|f1)\b/, (s) => s.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

const sentences = (...parts) => parts.filter(Boolean).join(" ");
const distinct = (values) => [...new Set(values)];
const range = (count) => Array.from({ length: count }, (_, place) => place);
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The least and the most of the numbers among the values. */
function extent(values) {
  const widen = ([least, most], value) => [Math.min(least, value), Math.max(most, value)];
  return values.filter(isNumber).reduce(widen, [Infinity, -Infinity]);
}

function median(values) {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** At most so many of the items, at an irrational step that favours no period of a grid. */
function thinned(items, most) {
  return items.filter((_, place) => (place * 0.7548776662466927) % 1 < most / items.length);
}

/** [key, items] in the order of first appearance. */
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
}

const collator = new Intl.Collator("en", { numeric: true });

/** Orders numbers, or texts as people would. */
const byValue = (one, other) => (isNumber(one) ? one - other : collator.compare(one, other));
