// Elements and controls. Text only ever becomes a text node, so no name can turn into markup.

const page = JSON.parse(document.getElementById("data").textContent);

/** Children may be nested in lists, and those that are absent or empty are left out. */
const nodesOf = (children) => [children].flat(Infinity).filter(Boolean);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...nodesOf(children));
  return node;
}

const paragraph = (text, className = "") => text && element("p", { className }, text);
const button = (label, onclick) => element("button", { type: "button", onclick }, label);

/** A menu of the names, which passes on the place of the chosen one. One name needs no menu. */
function menu(label, names, chosen, choose) {
  if (names.length < 2) return null;
  const options = names.map((name, place) => new Option(name, place, false, place === chosen));
  const onchange = (event) => choose(event.target.selectedIndex);
  return element("label", {}, label, element("select", { name: label, onchange }, options));
}

function refill(node, ...children) {
  // Plotly holds on to a chart's data and listeners until it is told to let go.
  node.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  node.replaceChildren(...nodesOf(children));
  return node;
}

/** A menu above whatever `view` makes of the chosen item. */
function chooser(label, items, nameOf, view) {
  if (items.length === 0) return null;
  const shown = element("div", {}, view(items[0]));
  const control = menu(label, items.map(nameOf), 0, (place) => refill(shown, view(items[place])));
  return element("div", {}, control && element("div", { className: "controls" }, control), shown);
}

/** One with nothing to show is left out. */
function section(id, title, ...children) {
  if (nodesOf(children).length === 0) return null;
  return element("section", { id }, element("h2", {}, title), children);
}

function download(title, extension, text, type) {
  const name = title
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "");
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** A chart or a table, with its title and export above and its caption below. */
function captioned(title, control, caption, content) {
  const head = element("div", { className: "head" }, element("h3", {}, title), control);
  return element("figure", {}, head, content, caption && element("figcaption", {}, caption));
}
