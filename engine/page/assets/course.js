// How the run went, and how it was made.

function failuresSection({ failures: { trials, reasons } }) {
  const columns = [
    column("State", (row) => row.state),
    column("Model", (row) => row.model),
    column("Trials", (row) => row.trials),
    column("First trial", (row) => row.first),
    column("Reason", (row) => row.reason),
  ];
  const listed = sum(reasons.map((row) => row.trials));
  const caption = sentences(
    `${counted(trials, "trial")} failed or did not run${listed < trials ? `, of which ${countText(listed)} are listed` : ""}.`,
    !page.shows_people &&
      "A reason is cut where it may go on to quote data; the option --people gives it whole.",
  );
  return section(
    "failures",
    "Failures",
    dataTable({ title: "Reasons", columns, rows: reasons, caption }),
  );
}

/** One line for all of a model's work, with a gap after each stretch on a core. */
function stretchesOf(cores, model, step) {
  const [x, y] = [[], []];
  cores.forEach(({ work }, core) => {
    for (let start = work.indexOf(model), end; start >= 0; start = work.indexOf(model, end)) {
      for (end = start; work[end] === model;) ++end;
      x.push(start * step, end * step, null);
      y.push(core, core, null);
    }
  });
  return { x, y };
}

function timelineFigure(run) {
  if (!run.timeline) return null;
  const { seconds, pauses, models, cores, all_cores } = run.timeline;
  const [unit, length] = [
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ].find(([, size]) => seconds > 2 * size) ?? ["ms", 1e-3];
  const thickness = Math.max(Math.min(18, 360 / cores.length), 6);
  const step = seconds / length / cores[0].work.length;
  const traces = models.flatMap((model, place) => {
    const isModel = run.modelPlaces.has(model);
    const color = isModel ? colourAt(run.modelPlaces.get(model)) : "#AAAAAA";
    const stretches = stretchesOf(cores, place, step);
    const style = { mode: "lines", line: { color, width: thickness }, hoverinfo: "name" };
    return stretches.x.length > 0
      ? [{ name: isModel ? model : "Others", ...stretches, ...style }]
      : [];
  });
  const names = cores.map(({ rank, core }) => `${rank}:${core}`);
  const y = { ...namedAxis("Rank:core", names), range: [cores.length - 0.5, -0.5] };
  const x = { title: `Time since the first task (${unit})`, range: [0, seconds / length] };
  const caption = sentences(
    `What each core worked on, at ${cores[0].work.length} moments; white is idle.`,
    traces.some(({ name }) => name === "Others") &&
      "Others are baselines, and models with no complete trial.",
    cores.length < all_cores && `These are ${cores.length} of ${countText(all_cores)} cores.`,
    run.busy && `Tasks took ${percentText(Number(run.busy))} of the core time.`,
    pauses > 0 &&
      `${counted(pauses, "long pause")} in the run ${pauses === 1 ? "is" : "are"} cut out.`,
  );
  const height = Math.max(cores.length * thickness * 1.3, 80);
  return figure(run, "Timeline of cores", caption, () => ({ panels: [{ traces, x, y }], height }));
}

function methodsSection(run) {
  const { topics, statements } = run.methods;
  const columns = [
    column("Topic", (at) => topics[at]),
    column("Statement", (at) => statements[at]),
  ];
  const rows = range(topics.length);
  const items = grouped(rows, (at) => topics[at]).map(([topic, own]) => [
    element("dt", {}, topic),
    own.map((at) => element("dd", {}, statements[at])),
  ]);
  const save = button("Save CSV", () =>
    download("Methods", "csv", csvText(columns, rows), "text/csv"),
  );
  const methods = captioned("Methods", save, "", element("dl", {}, items));
  return section("run", "How the run was made", timelineFigure(run), methods);
}
