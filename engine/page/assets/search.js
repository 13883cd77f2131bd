// The search: what each parameter does, how the best score grew, and how networks learned.

const mostEffectsDrawn = 12;
/** A number with more values has its medians taken in so many equally filled bins. */
const mostLevels = 12;

function medianTrace(groups, xOf, isJoined) {
  const y = groups.map((trials) => median(trials.map(({ mean }) => mean)));
  return {
    name: "Median",
    mode: isJoined ? "lines+markers" : "markers",
    x: groups.map((trials) => median(trials.map(xOf))),
    y,
    line: { color: ink, width: 1.4 },
    marker: { symbol: "line-ew-open", size: isJoined ? 10 : 26, color: ink, line: { width: 2 } },
    ...hovering(y.map((score) => [`Median ${scoreText(score)}`])),
  };
}

function effectOfLevels(view, name, trials, drawn, valueOf) {
  const groups = grouped(trials, valueOf).sort(([one], [other]) => byValue(one, other));
  // With a value for nearly every trial, as drawn widths have, there is nothing to compare.
  if (groups.length > 3 * mostLevels) return null;
  const places = new Map(groups.map(([value], place) => [value, place]));
  const xOf = (trial) => places.get(valueOf(trial));
  const scattered = (trial) => xOf(trial) + 0.4 * (((trial.trial * 0.618034) % 1) - 0.5);
  return {
    traces: [
      ...view.pointsOf(drawn, scattered),
      medianTrace(
        groups.map(([, own]) => own),
        xOf,
        false,
      ),
    ],
    x: namedAxis(
      name,
      groups.map(([value]) => valueText(value, 3)),
    ),
  };
}

function effectOfNumber(view, name, trials, drawn, valueOf) {
  const sorted = trials.toSorted((one, other) => valueOf(one) - valueOf(other));
  const count = Math.max(Math.min(mostLevels, Math.floor(sorted.length / 4)), 1);
  const edge = (bin) => Math.floor((bin * sorted.length) / count);
  const bins = range(count).map((bin) => sorted.slice(edge(bin), edge(bin + 1)));
  const [least, most] = extent(sorted.map(valueOf));
  const isWide = least > 0 && most / least >= 30;
  return {
    traces: [...view.pointsOf(drawn, valueOf), medianTrace(bins, valueOf, true)],
    x: isWide ? logAxis(`${name} (log scale)`, [least, most], { mostTicks: 4 }) : { title: name },
  };
}

function effectsFigure(view) {
  const shares = new Map(view.board.importance.map(({ parameter, share }) => [parameter, share]));
  const settings = view.parameters.map((name, place) => [name, (trial) => trial.setting[place]]);
  const candidates = [["model", (trial) => trial.model], ...settings]
    .sort(([one], [other]) => (shares.get(other) ?? 0) - (shares.get(one) ?? 0))
    .slice(0, mostEffectsDrawn);
  const all = view.sampleOf(view.models, Infinity);
  const drawn = view.sampleOf(view.models, mostPointsDrawn / candidates.length);
  const panels = candidates.flatMap(([name, valueOf]) => {
    const has = (trial) => !isMissing(valueOf(trial));
    const values = distinct(all.filter(has).map(valueOf));
    const effectOf =
      values.length > mostLevels && isNumber(values[0]) ? effectOfNumber : effectOfLevels;
    const panel =
      values.length > 1 && effectOf(view, name, all.filter(has), drawn.filter(has), valueOf);
    if (!panel) return [];
    const share = view.isRanking && isNumber(shares.get(name)) && percentText(shares.get(name));
    return [
      { ...panel, title: share ? `${name}: ${share} of variance` : name, y: { title: view.label } },
    ];
  });
  if (panels.length === 0) return null;
  const caption = sentences(
    "Each point is a complete trial that has the parameter.",
    "Other parameters vary too, so a panel shows an association.",
    view.scope,
    view.sampleRemark(drawn, view.models),
  );
  const isCrowded = ({ x }) => x.ticktext?.join("  ").length > 36;
  const gap = panels.some(isCrowded) ? 36 : 0;
  return figure(view.run, "Each parameter's effect", caption, () => ({
    panels,
    sharesY: true,
    gap,
  }));
}

function progressFigure(view) {
  if (view.models.length < 3) return null;
  // Other boards' trials would leave gaps in the numbers, but only a whole board can be counted.
  const isWhole = view.board.held_trials === view.board.all_trials;
  const tried = view.trials.filter(({ baseline }) => !baseline).map(({ trial }) => trial);
  const counts = new Map(tried.sort(byValue).map((trial, place) => [trial, place + 1]));
  const numberOf = ({ trial }) => (isWhole ? counts.get(trial) : trial);
  const inOrder = view.models.toSorted((one, other) => one.trial - other.trial);
  const records = [];
  for (const trial of inOrder) {
    if (records.length === 0 || view.merit(trial) > view.merit(records.at(-1))) records.push(trial);
  }
  const steps = [...records, { ...records.at(-1), trial: inOrder.at(-1).trial }];
  const line = { color: ink, width: 1.5, shape: "hv" };
  const y = steps.map(({ mean }) => mean);
  const best = {
    name: "Best so far",
    mode: "lines",
    x: steps.map(numberOf),
    y,
    line,
    hoverinfo: "skip",
  };
  const pruned = view.sampleOf(
    view.trials.filter(({ state }) => state === "pruned"),
    500,
  );
  const asPruned = () => ({
    name: "Pruned",
    marker: { symbol: "x-thin-open", color: grey, size: 6 },
  });
  const drawn = view.sampleOf(inOrder, mostPointsDrawn / 2);
  const traces = [
    ...view.pointsOf(drawn, numberOf),
    ...view.pointsOf(pruned, numberOf, asPruned),
    best,
  ];
  const caption = sentences(
    "Trials stand in the order in which they were chosen.",
    pruned.length > 0 && "A pruned trial has the score at which it stopped.",
    view.scope,
    view.sampleRemark(drawn, view.models),
  );
  const x = countAxis(isWhole ? "Trials so far" : "Trial", tried.length);
  const panels = [{ traces, x, y: { title: view.scoreTitle } }];
  return figure(view.run, "Search progress", caption, () => ({ panels, height: 260 }));
}

function learningFigure(run, fits, subject) {
  const traceOf = (name, field, place) => (fit) => ({
    name,
    mode: fit.epoch.length > 1 ? "lines" : "markers",
    x: fit.epoch,
    y: fit[field],
    line: { ...lineAt(place), dash: dashes[place], width: 1.4 },
    ...hovering(
      fit.epoch.map((epoch, at) => [
        `Fold ${fit.fold}, epoch ${epoch}`,
        `${name}: ${scoreText(fit[field][at])}`,
      ]),
    ),
  });
  const validated = fits.filter((fit) => fit.validation_loss.some(isNumber));
  const traces = [
    ...fits.map(traceOf("Training", "training_loss", 0)),
    ...validated.map(traceOf("Validation", "validation_loss", 1)),
  ];
  const x = countAxis("Epoch", extent(fits.flatMap(({ epoch }) => epoch))[1]);
  const panels = [{ traces, x: { ...x, rangemode: "normal" }, y: { title: "Mean loss" } }];
  const caption = `${subject} One line for each fold, up to five.`;
  return figure(run, "Learning curves", caption, () => ({ panels, height: 260 }));
}

function searchSection(view) {
  const { run } = view;
  const learning = view.trialChooser(run.learning, (fits, subject) =>
    learningFigure(run, fits, subject),
  );
  return section("search", "The search", effectsFigure(view), progressFigure(view), learning);
}
