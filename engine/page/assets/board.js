// A board as the reader has chosen to see it: its trials, by one metric and one kind of time.

const mostPointsDrawn = 2000;

/** A packed column, as a function of the row. */
function cellsOf(packed) {
  if (packed.levels) {
    const codeAt = cellsOf(packed.codes);
    return (row) => packed.levels[codeAt(row)];
  }
  return Array.isArray(packed) ? (row) => packed[row] : () => packed.constant;
}

/** Complete ones first, best first. */
function trialsOf({ columns, held_trials }, metricPlace) {
  const { parameters, scores, retimed, ...others } = columns;
  const fields = Object.entries({ ...others, ...scores[metricPlace] });
  const readers = fields.map(([name, packed]) => [name, cellsOf(packed)]);
  const settings = parameters.map(({ cells }) => cellsOf(cells));
  return range(held_trials).map((row) => {
    const trial = { setting: settings.map((valueAt) => valueAt(row)) };
    for (const [name, valueAt] of readers) trial[name] = valueAt(row);
    trial.retimed = retimed[trial.trial];
    return trial;
  });
}

/** By name, a model's place among the colours, which it keeps throughout a run. */
function modelPlaces(run) {
  const models = run.boards.flatMap(({ columns: { model, baseline }, held_trials }) => {
    const [modelAt, isBaseline] = [cellsOf(model), cellsOf(baseline)];
    return distinct(
      range(held_trials)
        .filter((row) => !isBaseline(row))
        .map(modelAt),
    );
  });
  return new Map(
    distinct(models)
      .sort()
      .map((model, place) => [model, place]),
  );
}

class BoardView {
  /** `step` is "train" or "predict". */
  constructor(run, board, metricPlace, step) {
    Object.assign(this, { run, board, step, metric: run.metrics[metricPlace] });
    this.isRanking = metricPlace === 0;
    this.parameters = board.columns.parameters.map(({ name }) => name);
    this.trials = trialsOf(board, metricPlace);
    if (!this.isRanking) {
      const rank = (trial) => (trial.state === "complete" ? this.merit(trial) : -Infinity);
      this.trials.sort((one, other) => rank(other) - rank(one) || 0);
    }
    this.byNumber = new Map(this.trials.map((trial) => [trial.trial, trial]));
    this.front = board.fronts[metricPlace][step].map((number) => this.byNumber.get(number));
    this.best = this.byNumber.get(board.best);
    this.cheapest = this.byNumber.get(board.cheapest);
    const scored = this.trials.filter(({ state, mean }) => state === "complete" && isNumber(mean));
    this.models = scored.filter((trial) => !trial.baseline);
    this.baseline = scored.find((trial) => trial.baseline);
    this.scope = `Here: ${board.title}.`;
    this.label = metricLabel(this.metric.name);
    this.scoreTitle = `${this.label} (${this.metric.higher_is_better ? "higher" : "lower"} is better)`;
  }

  merit({ mean }) {
    if (!isNumber(mean)) return -Infinity;
    return this.metric.higher_is_better ? mean : -mean;
  }

  settingOf(trial) {
    const pair = (value, place) =>
      valueText(value) && `${this.parameters[place]} = ${valueText(value)}`;
    return trial.setting.map(pair).filter(Boolean);
  }

  nameOf(trial) {
    const role = (trial.baseline && "baseline") || this.rolesOf(trial).join(", ");
    const name = [`Trial ${trial.trial}: ${trial.model}`, ...this.settingOf(trial)].join(", ");
    return role ? `${name} (${role})` : name;
  }

  rolesOf(trial) {
    const isCheapest = trial === this.cheapest && trial !== this.best;
    return [trial === this.best && "best", isCheapest && "cheapest"].filter(Boolean);
  }

  hoverOf(trial) {
    const interval =
      isNumber(trial.low) && `(95%: ${scoreText(trial.low)} to ${scoreText(trial.high)})`;
    return [
      `Trial ${trial.trial}: ${trial.model}`,
      ...this.settingOf(trial),
      sentences(this.label, scoreText(trial.mean), interval),
      `Training ${durationText(trial.train)}, prediction ${durationText(trial.predict)}`,
      trial.retimed && "Retimed",
    ];
  }

  /** A fair sample of the trials, of a size that a chart can bear. */
  sampleOf(trials, most = mostPointsDrawn) {
    return thinned(
      trials.filter((trial) => trial.in_sample),
      most,
    );
  }

  /** What a caption says of such a sample. */
  sampleRemark(drawn, trials) {
    if (drawn.length === trials.length && this.board.held_trials === this.board.all_trials)
      return "";
    return `The points are a sample: ${countText(drawn.length)} of ${countText(this.board.all_trials)} trials.`;
  }

  /** A trace for each model. `extra` may add to it, given its trials and its colour. */
  pointsOf(trials, xOf, extra = () => ({})) {
    const places = this.run.modelPlaces;
    return grouped(trials, ({ model }) => model)
      .sort(([one], [other]) => places.get(one) - places.get(other))
      .map(([name, own]) => ({
        name,
        mode: "markers",
        x: own.map(xOf),
        y: own.map(({ mean }) => mean),
        marker: crowdMarker(places.get(name), trials.length),
        ...hovering(own.map((trial) => this.hoverOf(trial))),
        ...extra(own, colourAt(places.get(name))),
      }));
  }

  /** A menu of this board's trials that have an entry in a part of the run, above that entry. */
  trialChooser(part, view) {
    const trials = this.trials.filter(({ trial }) => trial in part);
    trials.sort((one, other) => one.baseline - other.baseline);
    const shown = (trial) => view(part[trial.trial], `${this.nameOf(trial)}.`);
    return chooser("Trial", trials, (trial) => this.nameOf(trial), shown);
  }
}
