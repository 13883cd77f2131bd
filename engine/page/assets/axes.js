// What all charts share: colours, marks, and the kinds of axis.

/** Plotly reads some HTML in its texts, so each name passes through here. */
function plain(text, longest = 200) {
  const short = text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
  // Its SVG export decodes entities once more, unless a space of no width breaks them.
  const broken = short.replace(/&(?=#?\w+;)/g, "&\u200b");
  return broken.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// Okabe and Ito's colours, without their pale yellow. Shapes and dashes repeat what colours say.
const colours = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const symbols = ["circle", "square", "diamond", "triangle-up", "triangle-down", "star"];
const dashes = ["solid", "dash", "dot", "dashdot"];
const ink = "#222222";
const grey = "#777777";

const colourAt = (place) => colours[place % colours.length];

function markerAt(place, size = 7) {
  return { color: colourAt(place), symbol: symbols[place % symbols.length], size };
}

function lineAt(place) {
  const dash = dashes[Math.floor(place / colours.length) % dashes.length];
  return { color: colourAt(place), dash, width: 1.8 };
}

/** Smaller and paler as there are more. */
function crowdMarker(place, count) {
  return { ...markerAt(place, count > 300 ? 4 : 8), opacity: count > 60 ? 0.6 : 0.9 };
}

/** A line to judge the others by. */
function guide(x, y, name = "", dash = "dash") {
  const line = { color: grey, dash, width: 1.3 };
  return { x, y, name, mode: "lines", line, hoverinfo: "skip" };
}

function errorBars(middles, lows, highs, color) {
  const reach = (ends) => ends.map((end, at) => (isNumber(end) ? Math.abs(end - middles[at]) : 0));
  return { array: reach(highs), arrayminus: reach(lows), color, thickness: 1, width: 0 };
}

/** The texts that hovering shows, each given as its lines. */
function hovering(texts) {
  const hovertext = texts.map((lines) => lines.filter(Boolean).map((line) => plain(line, 80)));
  return { hovertext: hovertext.map((lines) => lines.join("<br>")), hoverinfo: "text" };
}

function ticked(title, tickvals, text) {
  return { title, tickvals, ticktext: tickvals.map((value) => plain(text(value), 28)) };
}

/** Each tick is spelled in full, as Plotly's bare 2 and 5 between decades mislead. */
function logAxis(title, values, { text = valueText, mostTicks = 6, isFixed = false } = {}) {
  const [least, most] = extent(values.filter((value) => value > 0));
  if (least > most) return { title };
  const margin = Math.max(0.05 * Math.log10(most / least), 0.1);
  const ends = [Math.log10(least) - margin, Math.log10(most) + margin];
  const decades = range(Math.ceil(ends[1]) - Math.floor(ends[0]) + 1);
  const ticksAt = (factors) =>
    decades
      .flatMap((step) => factors.map((factor) => Number(`${factor}e${Math.floor(ends[0]) + step}`)))
      .filter((tick) => Math.log10(tick) >= ends[0] && Math.log10(tick) <= ends[1]);
  const choices = [[1, 1.5, 2, 3, 4, 5, 7], [1, 2, 5], [1, 3], [1]].map(ticksAt);
  const ticks = choices.find((choice) => choice.length <= mostTicks) ?? choices.at(-1);
  const kept = ticks.filter((_, place) => place % Math.ceil(ticks.length / mostTicks) === 0);
  return { ...ticked(title, kept, text), type: "log", ...(isFixed && { range: ends }) };
}

function timeAxis(title, seconds, options) {
  const text = (tick) => {
    if (tick < 1e-5) return `${valueText(tick * 1e6)} µs`;
    return tick < 1 ? durationText(tick) : `${countText(tick)} s`;
  };
  return logAxis(`${title} (log scale)`, seconds, { text, ...options });
}

/** For categories, which stand at whole numbers. Plotly would take some names for dates. */
function namedAxis(title, names, places = range(names.length), mostTicks = 24) {
  const kept = places.filter((_, at) => at % Math.ceil(places.length / mostTicks) === 0);
  const [least, most] = extent(places);
  const axis = ticked(title, kept, (place) => names[place]);
  return { ...axis, range: [least - 0.5, most + 0.5], showgrid: false };
}

/**
 * An axis that frames the values. Wide intervals would flatten them, so their `ends` widen it only
 * so far, and never past 0 or 1 if the values all keep within that.
 */
function framingAxis(title, values, ends) {
  const [least, most] = extent(values);
  const reach = Math.max(most - least, 0.1 * Math.abs(most));
  const [low, high] = extent([...values, ...ends]);
  const bottom = Math.max(low, least - reach, least >= 0 ? 0 : -Infinity);
  const top = Math.min(high, most + reach, most <= 1 ? 1 : Infinity);
  const margin = 0.05 * (top - bottom);
  const beyond = (edge, end, outward) =>
    edge === end || values.includes(edge) ? edge + outward : edge;
  return margin > 0
    ? { title, range: [beyond(bottom, low, -margin), beyond(top, high, margin)] }
    : { title };
}

/** Counts get no ticks between whole numbers. */
function countAxis(title, most) {
  return { title, rangemode: "tozero", ...(most <= 6 && { dtick: 1 }) };
}

function histogramTrace({ start, width, counts }, place = 0) {
  const edge = (bin) => valueText(start + bin * width, 4);
  return {
    type: "bar",
    x: counts.map((_, bin) => start + (bin + 0.5) * width),
    y: counts,
    width,
    marker: { color: colourAt(place), line: { color: "white", width: 1 } },
    ...hovering(counts.map((count, bin) => [`${edge(bin)} to ${edge(bin + 1)}: ${count}`])),
  };
}

/**
 * A grid of values from 0, 0, with each cell's text written in it if there is room. `shareOf` says
 * how far along the scale a value lies; the scale must run from light to dark.
 */
function heatTraces({ z, labels, hovers, shareOf, hasRoom }) {
  const cells = z.flatMap((line, y) => line.map((value, x) => ({ x, y, value })));
  const filled = cells.filter(({ value }) => isNumber(value));
  const hovertext = hovers.map((line) => hovering(line).hovertext);
  const heat = { type: "heatmap", z, coloraxis: "coloraxis", xgap: 1, ygap: 1, hoverongaps: false };
  const texts = {
    mode: "text",
    x: filled.map(({ x }) => x),
    y: filled.map(({ y }) => y),
    text: filled.map(({ x, y }) => labels[y][x]),
    textfont: {
      size: 10,
      color: filled.map(({ value }) => (shareOf(value) > 0.6 ? "white" : ink)),
    },
    hoverinfo: "skip",
  };
  return [{ ...heat, hovertext, hoverinfo: "text" }, ...(hasRoom ? [texts] : [])];
}

/** One hue from light to dark, which reads the same to every eye, and in grey. */
function heatScale(title, cmin, cmax) {
  const colorscale = [
    [0, "#F4F8FC"],
    [0.5, "#7FB5DA"],
    [1, "#08366B"],
  ];
  const colorbar = {
    title: { text: plain(title), side: "right", font: { size: 13 } },
    thickness: 12,
    outlinewidth: 0,
  };
  return { colorscale, cmin, cmax, colorbar: { ...colorbar, lenmode: "pixels", len: 170 } };
}
