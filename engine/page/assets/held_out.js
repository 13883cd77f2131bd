// What a trial's held-out predictions show.

function rocFigure(run, { curves, rows }, subject) {
  const scored = curves.filter(({ auc }) => isNumber(auc));
  if (scored.length === 0) return null;
  const traces = scored.map((curve, place) => ({
    name: `${curve.name} (AUC ${curve.auc.toFixed(3)})`,
    mode: "lines",
    x: curve.false_rates,
    y: curve.true_rates,
    line: { ...lineAt(place), dash: dashes[place % dashes.length] },
    hoverinfo: "x+y",
  }));
  const axis = (title) => ({ title, range: [-0.01, 1.01], dtick: 0.2 });
  const caption = sentences(
    subject,
    `${curves.length > 1 ? "Each class" : "The class named"} against the rest, over ${counted(rows, "held-out row")}.`,
    "The folds are pooled, so the areas differ a little from their mean. The diagonal is chance.",
  );
  const panel = { x: axis("False positive rate"), y: axis("True positive rate") };
  return figure(run, "ROC curve", caption, () => ({
    panels: [{ ...panel, traces: [guide([0, 1], [0, 1]), ...traces] }],
    isSquare: true,
  }));
}

function calibrationFigure(run, { curves, is_regression }, subject) {
  const traces = curves.map(({ name, calibration: { predicted, observed, rows } }, place) => ({
    name,
    mode: "lines+markers",
    x: predicted,
    y: observed,
    line: lineAt(place),
    marker: markerAt(place),
    ...hovering(
      rows.map((count, bin) => [
        `Predicted ${valueText(predicted[bin], 3)}, observed ${valueText(observed[bin], 3)}`,
        counted(count, "row"),
      ]),
    ),
  }));
  const values = traces.flatMap(({ x, y }) => [...x, ...y]);
  if (values.length === 0) return null;
  const ends = is_regression ? extent(values) : [0, 1];
  const axis = (title) => (is_regression ? { title } : { title, range: [-0.02, 1.02], dtick: 0.2 });
  const panel = {
    traces: [guide(ends, ends), ...traces],
    x: axis(is_regression ? "Mean prediction" : "Predicted probability"),
    y: axis(is_regression ? "Mean observed value" : "Observed share"),
  };
  const caption = `${subject} Held-out rows in up to ten equally filled bins. A calibrated model lies on the diagonal.`;
  return figure(run, "Calibration", caption, () => ({ panels: [panel], isSquare: true }));
}

function spreadFigure(run, { people }, subject) {
  if (people.length === 0) return null;
  const panels = people.map(({ metric, people: count, bins }) => ({
    title: `${counted(count, "person", "people")}, median ${valueText(bins.median)}`,
    traces: [histogramTrace(bins)],
    x: { title: metricLabel(metric) },
    y: countAxis("People", extent(bins.counts)[1]),
  }));
  const caption = `${subject} Each person is scored on their own held-out rows.`;
  return figure(run, "The spread over people", caption, () => ({ panels }));
}

function peopleTable({ people }) {
  const names = people[0]?.names ?? [];
  const columns = [
    column("Participant", (place) => names[place]),
    ...people.map(({ metric, scores }) =>
      column(metricLabel(metric), (at) => scores[at], scoreText),
    ),
  ];
  return dataTable({ title: "Each person's score", columns, rows: range(names.length) });
}

function confusionFigure(run, { classes, counts }, subject) {
  const z = counts.map((line) => line.map((count) => count / (sum(line) || NaN)));
  const cells = (text) => counts.map((line, y) => line.map((count, x) => text(count, x, y)));
  const traces = heatTraces({
    z,
    labels: cells((count, x, y) => `${countText(count)}<br>${percentText(z[y][x])}`),
    hovers: cells((count, x, y) => [
      `True: ${classes[y]}`,
      `Predicted: ${classes[x]}`,
      counted(count, "row"),
    ]),
    shareOf: (share) => share,
    hasRoom: classes.length <= 5,
  });
  const y = { ...namedAxis("True class", classes), range: [classes.length - 0.5, -0.5] };
  const caption = `${subject} Test rows summed over folds, and their share of each true class.`;
  return figure(run, "Confusion matrix", caption, () => ({
    panels: [{ traces, x: namedAxis("Predicted class", classes), y }],
    layout: { coloraxis: heatScale("Share of the true class", 0, 1) },
    mostWidth: 560,
    height: 260,
  }));
}

function heldOutSection(view) {
  const { run } = view;
  const ofKind = (subject) => (group) => [
    element(
      "div",
      { className: "pair" },
      rocFigure(run, group, subject),
      calibrationFigure(run, group, subject),
    ),
    spreadFigure(run, group, subject),
    peopleTable(group),
  ];
  const curves = view.trialChooser(run.held_out, (groups, subject) =>
    chooser("Rows", groups, ({ kind }) => kind, ofKind(subject)),
  );
  const confusion = view.trialChooser(run.confusion, (matrix, subject) =>
    confusionFigure(run, matrix, subject),
  );
  const absent =
    confusion &&
    !curves &&
    "Curves need held-out predictions, and the file has none of these trials. See output.predictions.";
  return section("held-out", "Held-out predictions", curves, paragraph(absent), confusion);
}
