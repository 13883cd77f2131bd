// Several runs side by side, each matched with the first.

/** With these unlike, the runs did not do the same work. */
const groundsOfWork = ["study", "data", "evaluation"];

function comparabilityNote({ differences, matched }) {
  const list = new Intl.ListFormat("en").format(differences.map(({ what }) => what));
  if (differences.some(({ what }) => groundsOfWork.includes(what))) {
    return paragraph(
      `Timings and scores are not comparable: the runs differ in ${list}.`,
      "warning",
    );
  }
  if (matched === 0) return paragraph("The runs have no trial in common.", "warning");
  if (differences.length === 0) {
    return paragraph(
      "Timings are comparable: the runs record the same data, hardware and software.",
    );
  }
  const effect = differences.length > 1 ? "the joint effect of these" : "the effect of that";
  return paragraph(
    `Timings are not comparable as costs of the models: the runs differ in ${list}. A ratio below shows ${effect}.`,
    "warning",
  );
}

function pairsFigure(first, other) {
  const pairs = other.comparison.pairs;
  const panels = Object.keys(stepNames).flatMap((step) => {
    const timed = pairs.filter((pair) => pair[step].every((seconds) => seconds > 0));
    if (timed.length === 0) return [];
    const ends = extent(timed.flatMap((pair) => pair[step]));
    const traces = grouped(timed, ({ model }) => model).map(([name, own]) => {
      const place = first.modelPlaces.get(name);
      return {
        name: place === undefined ? "Baselines" : name,
        mode: "markers",
        x: own.map((pair) => pair[step][0]),
        y: own.map((pair) => pair[step][1]),
        marker:
          place === undefined
            ? { color: grey, symbol: "circle-open" }
            : crowdMarker(place, timed.length),
        ...hovering(
          own.map((pair) => [
            `Trial ${pair.trial[0]}: ${name}`,
            pair[step].map(durationText).join(", then "),
          ]),
        ),
      };
    });
    const axis = ({ name }) => timeAxis(name, ends, { mostTicks: 4, isFixed: true });
    return [
      {
        title: `${stepNames[step]} time`,
        traces: [guide(ends, ends), ...traces],
        x: axis(first),
        y: axis(other),
      },
    ];
  });
  if (panels.length === 0) return null;
  const labelled = { is_synthetic: first.is_synthetic || other.is_synthetic };
  const caption = `Each point is a trial of both runs. Below the diagonal, ${other.name} is faster.`;
  return figure(labelled, "Time against time", caption, () => ({
    panels,
    isSquare: true,
    leastWidth: 360,
  }));
}

function comparisonOf(first, other) {
  const { differences, matched, unmatched, models, pairs } = other.comparison;
  const ratioText = (ratio) => (isNumber(ratio) ? `${valueText(ratio, 3)}×` : "");
  const label = metricLabel(first.metrics[0].name);
  const both = (name, field, text) =>
    [first, other].map((run, side) =>
      column(`${name}, ${run.name}`, (pair) => pair[field][side], text),
    );
  return [
    comparabilityNote(other.comparison),
    dataTable({
      title: "What differs",
      columns: [
        column("In", (row) => row.what),
        column(first.name, (row) => row.first),
        column(other.name, (row) => row.other),
      ],
      rows: differences,
    }),
    dataTable({
      title: "Change by model",
      columns: [
        column("Model", (row) => row.model),
        column("Trials", (row) => row.trials),
        column("Training ratio", (row) => row.train_ratio, ratioText),
        column("Prediction ratio", (row) => row.predict_ratio, ratioText),
        column(`Greatest change in ${label}`, (row) => row.score_change, scoreText),
      ],
      rows: models,
      caption: sentences(
        `Ratios are medians of the time in ${other.name} over that in ${first.name}.`,
        `Trials with the same setting and split: ${countText(matched)}.`,
        sum(unmatched) > 0 &&
          `Only in the first: ${countText(unmatched[0])}; only in the other: ${countText(unmatched[1])}.`,
      ),
    }),
    pairsFigure(first, other),
    dataTable({
      title: "Matched trials",
      columns: [
        column("Model", (pair) => pair.model),
        ...both("Trial", "trial"),
        ...both(label, "score", scoreText),
        ...both("Training", "train", durationText),
      ],
      rows: pairs,
      isFiltered: true,
      caption: pairs.length < matched && `An even sample of the ${countText(matched)}.`,
    }),
  ];
}

function comparisonSection([first, ...others]) {
  if (others.length === 0) return null;
  const [board] = first.boards;
  const rows = [first, ...others].flatMap((run) => {
    const same =
      run.metrics[0].name === first.metrics[0].name &&
      run.boards.find(({ name }) => name === board?.name);
    return same ? [{ name: run.name, view: new BoardView(run, same, 0, "train") }] : [];
  });
  return section(
    "comparison",
    "The runs side by side",
    rows.length > 1 &&
      summaryTable("Each run's answer", "Run", rows, board.name && `For ${board.name}.`),
    chooser(
      `Compare ${first.name} with`,
      others,
      ({ name }) => name,
      (other) => comparisonOf(first, other),
    ),
  );
}
