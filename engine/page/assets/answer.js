// The answer, and the chart of time against score that bears it out.

/** With more trials, only the front has intervals. */
const mostIntervalsDrawn = 15;
const stepNames = { train: "Training", predict: "Prediction" };

function baselineTraces({ baseline }, [left, right]) {
  if (!baseline) return [];
  const { model, mean, low, high } = baseline;
  const band = {
    name: "Baseline's 95% interval",
    x: [left, right, right, left],
    y: [low, low, high, high],
    mode: "none",
    fill: "toself",
    fillcolor: "rgba(120, 120, 120, 0.1)",
    hoverinfo: "skip",
  };
  return [band, guide([left, right], [mean, mean], `Baseline: ${model}`)].slice(
    isNumber(low) ? 0 : 1,
  );
}

function ringTraces(view, timeOf) {
  const ring = (trial, name, symbol) => ({
    name,
    mode: "markers",
    x: [timeOf(trial)],
    y: [trial.mean],
    marker: { symbol, size: 17, color: ink, line: { width: 1.4 } },
    hoverinfo: "skip",
  });
  if (!view.isRanking || !view.best) return [];
  const hasCheaper = view.cheapest && view.cheapest !== view.best;
  const cheaper = hasCheaper
    ? [ring(view.cheapest, "Cheapest not shown worse", "square-open")]
    : [];
  return [ring(view.best, "Best", "circle-open"), ...cheaper];
}

function tradeOffFigure(view) {
  const { front, step } = view;
  if (view.models.length === 0) return paragraph(`No model has a score in ${view.metric.name}.`);
  const marked = new Set([...front, view.best, view.cheapest]);
  const drawn = distinct([
    ...view.sampleOf(view.models),
    ...view.models.filter((one) => marked.has(one)),
  ]);
  // A log axis has no place for a time of 0.
  const shortest = Math.min(extent(drawn.map((trial) => trial[step] || NaN))[0], 1e9);
  const timeOf = (trial) => trial[step] || (shortest < 1e9 ? shortest / 2 : 1e-6);
  const showsAll = drawn.length <= mostIntervalsDrawn;
  const intervals = (trials, colour) => {
    const of = (end) => trials.map((trial) => (showsAll || marked.has(trial) ? trial[end] : null));
    const timeAt = (end) => trials.map(({ retimed }) => retimed?.[step][end]);
    return {
      error_y: errorBars(of("mean"), of("low"), of("high"), `${colour}80`),
      error_x: errorBars(trials.map(timeOf), timeAt(0), timeAt(1), `${colour}80`),
    };
  };
  const hasIntervals = drawn.some(({ low }) => isNumber(low));
  const caption = sentences(
    "Each point is a trial, and no trial is both faster and better than one on the front.",
    hasIntervals && "Scores and times are means over folds.",
    hasIntervals &&
      `Vertical bars${showsAll ? "" : ", drawn for the front,"} are 95% intervals, which the frame may cut.`,
    drawn.some(({ retimed }) => retimed) && "Horizontal bars span the repeats of retimed trials.",
    drawn.some((trial) => !trial[step]) && "Times of 0 stand at the far left.",
    view.scope,
    view.sampleRemark(drawn, view.models),
  );
  const framed = [...drawn, view.baseline ?? {}];
  const ends = framed.flatMap((one) => (showsAll || marked.has(one) ? [one.low, one.high] : []));
  const y = framingAxis(
    view.scoreTitle,
    framed.map(({ mean }) => mean),
    ends,
  );
  return figure(view.run, `${stepNames[step]} time against score`, caption, (width) => {
    const options = { mostTicks: width / 90, isFixed: true };
    const x = timeAxis(`${stepNames[step]} time`, drawn.map(timeOf), options);
    const steps = {
      name: "Pareto front",
      mode: "lines",
      x: front.map(timeOf),
      y: front.map(({ mean }) => mean),
      line: { color: ink, width: 1.3, shape: "hv" },
      hoverinfo: "skip",
    };
    const behind = [
      ...baselineTraces(
        view,
        x.range.map((end) => 10 ** end),
      ),
      steps,
    ];
    const traces = [
      ...behind.map((trace) => ({ ...trace, legendrank: 2000 })),
      ...view.pointsOf(drawn, timeOf, intervals),
      ...ringTraces(view, timeOf),
    ];
    return {
      panels: [{ traces, x, y }],
      height: width > 600 ? 400 : 300,
    };
  });
}

/** What each of several boards found, by the metric that ranks. */
function summaryTable(title, heading, rows, caption) {
  const of = (role, field) => (row) => row.view[role]?.[field];
  const trialName = (role) => (row) => {
    const trial = row.view[role];
    return trial && `${trial.model} (trial ${trial.trial})`;
  };
  const label = rows[0].view.label;
  const columns = [
    column(heading, (row) => row.name),
    column("Best", trialName("best")),
    column(`${label} of best`, of("best", "mean"), scoreText),
    column("Training of best", of("best", "train"), durationText),
    column("Cheapest not shown worse", trialName("cheapest")),
    column(`${label} of cheapest`, of("cheapest", "mean"), scoreText),
    column("Training of cheapest", of("cheapest", "train"), durationText),
    column(`${label} of baseline`, of("baseline", "mean"), scoreText),
  ];
  return dataTable({ title, columns, rows, caption });
}

function boardsTable(run) {
  if (run.boards.length < 2) return null;
  const rows = run.boards.map((board) => ({
    name: board.name,
    view: new BoardView(run, board, 0, "train"),
  }));
  const caption = sentences(
    "Trials are ranked only within their target and split.",
    run.all_boards > rows.length &&
      `These are the first ${rows.length} of ${countText(run.all_boards)}.`,
  );
  return summaryTable("Every target and split", "Target and split", rows, caption);
}

function answerSection(view) {
  const { board, run } = view;
  const remarks = [...board.remarks, run.retiming].filter(Boolean);
  return element(
    "section",
    { id: "answer" },
    paragraph(run.boards.length > 1 && `For ${board.name}:`, "scope"),
    paragraph(board.verdict, "verdict"),
    remarks.length > 0 &&
      element(
        "ul",
        {},
        remarks.map((remark) => element("li", {}, remark)),
      ),
    tradeOffFigure(view),
    run.boardsTable,
  );
}
