// A study's own pictures. docs/report.md says what each key of a description means.

/** One view of a picture. Each kind has a method of its name, which gives a panel's parts. */
class PictureView {
  constructor(run, { description, x_axis, y_axis }, { traces }) {
    Object.assign(this, { run, description, traces, fields: { x: x_axis, y: y_axis } });
    const namesOf = (holds) => distinct(traces.filter(holds).map(({ series }) => series));
    const names = namesOf((trace) => !trace.is_baseline);
    const areModels = names.every((name) => run.modelPlaces.has(name));
    this.places = areModels ? run.modelPlaces : new Map(names.map((name, place) => [name, place]));
    this.baselines = namesOf((trace) => trace.is_baseline);
  }

  titleOf(key) {
    const { description, run } = this;
    return (
      description[`${key}_title`] ||
      (description[key] === "score" ? metricLabel(run.metrics[0].name) : "")
    );
  }

  textOf(key, value) {
    const { type, levels } = this.fields[key];
    if (type === "category") return levels[value];
    if (type === "date") return new Date(value).toISOString().slice(0, 10);
    return type === "clock" ? clockText(value) : valueText(value, 5);
  }

  axisOf(key, values, mostTicks) {
    const { type, levels } = this.fields[key];
    const title = this.titleOf(key);
    const taken = distinct(values.filter(isNumber)).sort(byValue);
    if (type === "category") return namedAxis(title, levels, taken, 3 * mostTicks);
    if (type === "date") return { title, type, tickformat: "%e %b<br>%Y", nticks: mostTicks };
    if (type === "clock") {
      const first = 2 * Math.floor(taken[0] / 2);
      const hours = range(Math.ceil((taken.at(-1) - first) / 2) + 1).map(
        (step) => first + 2 * step,
      );
      return { ...ticked(title, hours, clockText), range: [hours.at(-1), first] };
    }
    if (this.description[`${key}_scale`] === "log") {
      const axis = logAxis(`${title}, log scale`, taken, { mostTicks });
      const areApart = taken.every((value, at) => at === 0 || value / taken[at - 1] > 1.4);
      return key === "x" && areApart && taken.length <= mostTicks + 1
        ? { ...axis, ...ticked(axis.title, taken, valueText) }
        : axis;
    }
    const areFew = key === "x" && taken.length <= 2 * mostTicks && taken.every(Number.isInteger);
    return areFew ? ticked(title, taken, valueText) : { title };
  }

  /** With x and y as the traces give them. `style` adds to each, given it and its colour's place. */
  plotted(own, mostTicks, style) {
    const series = own.filter((trace) => !trace.is_baseline);
    const xs = own.flatMap(({ x = [] }) => x);
    const hover =
      ({ series: name, x, y, value }) =>
      (_, at) => [
        sentences(this.description.series_title, name),
        sentences(this.titleOf("x"), this.textOf("x", x[at])),
        sentences(
          this.titleOf("y"),
          this.textOf("y", y[at]),
          value && `to ${this.textOf("y", value[at])}`,
        ),
      ];
    const traces = series.map((trace) => ({
      name: trace.series,
      x: trace.x,
      y: trace.y,
      ...hovering(trace.x.map(hover(trace))),
      ...style(trace, this.places.get(trace.series)),
    }));
    const guides = own
      .filter((trace) => trace.is_baseline)
      .map(({ series: name, level, x = extent(xs), y = [level, level] }) => {
        const dash = dashes[1 + (this.baselines.indexOf(name) % 3)];
        return guide(x, y, `Baseline: ${name}`, dash);
      });
    const x = this.axisOf("x", xs, mostTicks);
    return { traces: [...traces, ...guides], x, y: this.upright(own) };
  }

  upright(own) {
    const { kind, y_scale } = this.description;
    const framed = y_scale === "free" ? own : this.traces;
    const ys = framed.flatMap(({ level, y = [level], value = [] }) => [...y, ...value]);
    const ends = framed.flatMap(({ low = [], high = [] }) => [...low, ...high]);
    const hasIntervals = kind === "lines" && y_scale !== "log" && ends.some(isNumber);
    return hasIntervals ? framingAxis(this.titleOf("y"), ys, ends) : this.axisOf("y", ys, 6);
  }

  lines(own, mostTicks) {
    return this.plotted(own, mostTicks, ({ y, low, high }, place) => ({
      mode: y.length > 40 ? "lines" : "lines+markers",
      line: { ...lineAt(place), ...(y.length > 40 && { width: 1.1 }) },
      marker: markerAt(place, 6),
      ...(low && { error_y: errorBars(y, low, high, `${colourAt(place)}70`) }),
    }));
  }

  points(own, mostTicks) {
    const count = sum(own.map(({ x }) => x?.length ?? 0));
    return this.plotted(own, mostTicks, (_, place) => ({
      mode: "markers",
      marker: crowdMarker(place, count),
    }));
  }

  bars(own, mostTicks) {
    return this.plotted(own, mostTicks, (_, place) => ({
      type: "bar",
      marker: { color: colourAt(place) },
    }));
  }

  spans(own, mostTicks) {
    return this.plotted(own, mostTicks, ({ y, value }, place) => ({
      type: "bar",
      base: y,
      y: value.map((end, at) => end - y[at]),
      marker: { color: colourAt(place) },
    }));
  }

  histogram(own) {
    const traces = own.map(({ series, bins }) => ({
      name: series,
      ...histogramTrace(bins, this.places.get(series)),
    }));
    const most = extent(this.traces.flatMap(({ bins }) => bins.counts))[1];
    return { traces, x: { title: this.titleOf("x") }, y: countAxis(this.titleOf("y"), most) };
  }

  /** Its cells are evenly spaced, whatever their values. */
  heatmap([{ x, y, value }], _, width) {
    const taken = (key) => distinct(this.traces.flatMap((trace) => trace[key])).sort(byValue);
    const [xs, ys] = [taken("x"), taken("y")];
    const z = ys.map(() => xs.map(() => null));
    value.forEach((cell, at) => (z[ys.indexOf(y[at])][xs.indexOf(x[at])] = cell));
    const names = (key, values) => values.map((one) => this.textOf(key, one));
    const [xNames, yNames] = [names("x", xs), names("y", ys)];
    const [least, most] = this.extentOfValues();
    const hover = (cell, across, down) => [
      sentences(this.titleOf("x"), xNames[across]),
      sentences(this.titleOf("y"), yNames[down]),
      sentences(this.titleOf("value"), scoreText(cell)),
    ];
    const traces = heatTraces({
      z,
      labels: z.map((line) =>
        line.map((cell) => (Math.abs(cell) < 10 ? cell?.toFixed(2) : valueText(cell, 3))),
      ),
      hovers: z.map((line, down) => line.map((cell, across) => hover(cell, across, down))),
      shareOf: (cell) => (cell - least) / (most - least),
      hasRoom: width / xs.length >= 26,
    });
    const fromTop = this.fields.y.type === "category" && { range: [ys.length - 0.5, -0.5] };
    return {
      traces,
      x: {
        ...namedAxis(this.titleOf("x"), xNames, range(xs.length), Math.floor(width / 26)),
        tickangle: 0,
      },
      y: { ...namedAxis(this.titleOf("y"), yNames), ...fromTop },
    };
  }

  extentOfValues() {
    return extent(this.traces.flatMap(({ value }) => value));
  }

  chartAt(width) {
    const { kind, series_title, y_scale } = this.description;
    const groups = grouped(this.traces, ({ panel }) => panel);
    const isMap = kind === "heatmap";
    const chart = {
      panels: groups.map(([title]) => ({ title })),
      leastWidth: 320,
      legendTitle: series_title,
      sharesY: y_scale !== "free",
      height: groups.length === 1 ? 270 : undefined,
      layout: isMap
        ? { coloraxis: heatScale(this.titleOf("value"), ...this.extentOfValues()) }
        : {},
    };
    const { panelWidth } = gridOf(chart, width);
    const mostTicks = Math.floor(panelWidth / 70) + 1;
    chart.panels = groups.map(([title, own]) => ({
      title,
      ...this[kind](own, mostTicks, panelWidth),
    }));
    return chart;
  }
}

function dendrogramFigure(run, { description, tree }) {
  const traces = [
    { mode: "lines", x: tree.x, y: tree.y, line: { color: ink, width: 1.3 }, hoverinfo: "y" },
  ];
  const sizes = tree.sizes.map(countText);
  const xAt = (width) => namedAxis("Rows in the branch", sizes, undefined, width > 600 ? 30 : 15);
  const y = { title: "Height of the merge", rangemode: "tozero" };
  const scope = `The last ${counted(tree.sizes.length - 1, "merge")} of a tree of ${counted(tree.rows, "row")}.`;
  return figure(run, description.title, sentences(scope, description.caption), (width) => ({
    panels: [{ traces, x: { ...xAt(width), tickangle: -90 }, y }],
    height: 300,
  }));
}

function pictureOf(run, picture) {
  const { title, caption, kind, choose } = picture.description;
  if (picture.is_withheld) return null;
  if (kind === "dendrogram") return dendrogramFigure(run, picture);
  const remarks = sentences(
    picture.is_thinned && "Only a sample of the points is drawn.",
    picture.hides_small_groups &&
      `What rests on fewer than ${page.fewest_in_aggregate} people or rows is left out.`,
    picture.views_left_out > 0 &&
      `The page has no room for ${counted(picture.views_left_out, "further view")}.`,
  );
  if (picture.views.length === 0)
    return remarks && paragraph(`${title}: not drawn. ${remarks}`, "aside");
  return chooser(
    metricLabel(choose),
    picture.views,
    ({ name }) => name,
    (shown) => {
      const view = new PictureView(run, picture, shown);
      const subject =
        shown.name &&
        (choose === "trial" ? `${shown.name}.` : `${metricLabel(choose)}: ${shown.name}.`);
      const hasIntervals = kind === "lines" && shown.traces.some(({ low }) => low?.some(isNumber));
      const text = sentences(
        caption,
        hasIntervals && "Bars are 95% intervals, which the frame may cut.",
        subject,
        remarks,
      );
      return figure(run, title, text, (width) => view.chartAt(width));
    },
  );
}

function picturesSection(run) {
  const withheld = run.pictures.filter(({ is_withheld }) => is_withheld);
  const titles = withheld.map(({ description }) => `“${description.title}”`).join(", ");
  return section(
    "study",
    "The study's pictures",
    run.pictures.map((picture) => pictureOf(run, picture)),
    paragraph(
      titles &&
        `Left out, for showing single people: ${titles}. The option --people adds such pictures.`,
      "aside",
    ),
  );
}
