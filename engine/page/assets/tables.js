// Tables that sort, filter and export. A column is { name, value(row), text(value) }.

const rowsOnPage = 25;

const column = (name, value, text = valueText) => ({ name, value, text });
const isMissing = (value) => value === null || value === undefined || value === "";

function csvCell(value) {
  let text = String(value ?? "");
  // A spreadsheet would run such a cell, and one set to another separator would split the next.
  if (/^[=+\-@\t\r]/.test(text) && !isNumber(Number(text))) text = `'${text}`;
  return /[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvText(columns, rows) {
  const line = (cellOf) => `${columns.map(cellOf).map(csvCell).join(",")}\n`;
  const heading = ({ name, text }) => (text === durationText ? `${name} (s)` : name);
  return line(heading) + rows.map((row) => line(({ value }) => value(row))).join("");
}

/** A word must occur in some cell; NAME=VALUE, NAME<VALUE and NAME>VALUE test one column. */
function testOf(word, columns) {
  const [, name, relation, wanted] = word.match(/^([^<=>]+)([<=>])(.+)$/) ?? [];
  const spelled = (text) => text.toLowerCase().replaceAll(" ", "_");
  const tested = name && columns.find((one) => spelled(one.name) === name);
  if (!tested) {
    const holds = (value) => (isNumber(value) ? value === Number(word) : hasWord(value));
    const hasWord = (text) => text?.toLowerCase().includes(word);
    return (row) => columns.some(({ value }) => holds(value(row)));
  }
  return (row) => {
    const value = tested.value(row);
    if (relation === "=") return spelled(valueText(value)) === wanted || value === Number(wanted);
    return isNumber(value) && (relation === "<" ? value < wanted : value > wanted);
  };
}

/** Missing cells come last either way. */
function sortedBy(rows, { value }, direction) {
  const present = rows.filter((row) => !isMissing(value(row)));
  present.sort((one, other) => direction * byValue(value(one), value(other)));
  return present.concat(rows.filter((row) => isMissing(value(row))));
}

class DataTable {
  /** Columns with nothing in them are left out. */
  constructor({ title, columns, rows, caption, isFiltered, classOf = () => "" }) {
    Object.assign(this, { rows, classOf, words: [], direction: 1, first: 0 });
    this.columns = columns.filter(({ value }) => rows.some((row) => !isMissing(value(row))));
    this.alignments = this.columns.map(({ value }) =>
      rows.some((row) => isNumber(value(row))) ? "number" : "text",
    );
    this.headings = this.columns.map((one, place) => {
      const properties = { scope: "col", className: this.alignments[place] };
      return element(
        "th",
        properties,
        button(one.name, () => this.sort(place)),
      );
    });
    this.body = element("tbody", {});
    this.pager = element("div", { className: "pager" });
    const table = element("table", {}, element("thead", {}, element("tr", {}, this.headings)));
    table.append(this.body);
    const save = () => download(title, "csv", csvText(this.columns, this.shown), "text/csv");
    this.node = captioned(title, button("Save CSV", save), caption, [
      isFiltered && this.filterBox(),
      element("div", { className: "scrolls", tabIndex: 0 }, table),
      this.pager,
    ]);
    this.select();
  }

  filterBox() {
    const oninput = (event) => {
      this.words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
      this.select();
    };
    const placeholder = "Words, or tests such as training<0.5";
    const box = element("input", { type: "search", placeholder, oninput });
    return element("div", { className: "controls" }, element("label", {}, "Filter", box));
  }

  sort(place) {
    this.direction = this.sorted === this.columns[place] ? -this.direction : 1;
    this.sorted = this.columns[place];
    this.rows = sortedBy(this.rows, this.sorted, this.direction);
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[place].ariaSort = this.direction > 0 ? "ascending" : "descending";
    this.select();
  }

  select() {
    const tests = this.words.map((word) => testOf(word, this.columns));
    this.shown = this.rows.filter((row) => tests.every((test) => test(row)));
    this.turnTo(0);
  }

  turnTo(first) {
    const end = Math.min(first + rowsOnPage, this.shown.length);
    const line = (row) => {
      const cells = this.columns.map(({ value, text }, place) =>
        element("td", { className: this.alignments[place] }, text(value(row))),
      );
      return element("tr", { className: this.classOf(row) }, cells);
    };
    refill(this.body, this.shown.slice(first, end).map(line));
    const turn = (label, to, disabled) =>
      Object.assign(
        button(label, () => this.turnTo(to)),
        { disabled },
      );
    refill(
      this.pager,
      end === 0 && "No row matches.",
      this.shown.length > rowsOnPage && [
        turn("Previous", first - rowsOnPage, first === 0),
        turn("Next", end, end === this.shown.length),
        `Rows ${countText(first + 1)} to ${countText(end)} of ${countText(this.shown.length)}`,
      ],
    );
  }
}

const dataTable = (table) => table.rows.length > 0 && new DataTable(table).node;
