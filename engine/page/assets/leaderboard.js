// The leaderboard: all trials of a board.

function leaderboardSection(view) {
  const { board, label, baseline } = view;
  const front = new Set(view.front);
  const noteOf = (trial) => {
    const state = trial.state !== "complete" && trial.state;
    const notes = [trial.baseline && "baseline", state, ...view.rolesOf(trial)];
    return [...notes, front.has(trial) && "front"].filter(Boolean).join(", ");
  };
  const gainOf = (trial) =>
    baseline && isNumber(trial.mean) ? view.merit(trial) - view.merit(baseline) : null;
  const gainText = (gain) => (isNumber(gain) ? `${gain < 0 ? "" : "+"}${gain.toFixed(4)}` : "");
  const hasBlocks = view.models.some(({ block, model }) => block !== model);
  const retimed = (end) => (trial) => trial.retimed?.train[end];
  const columns = [
    column("Trial", (trial) => trial.trial),
    column("Model", (trial) => trial.model),
    column(label, (trial) => trial.mean, scoreText),
    column("SD", (trial) => trial.sd, scoreText),
    column("95% low", (trial) => trial.low, scoreText),
    column("95% high", (trial) => trial.high, scoreText),
    column("Gain", gainOf, gainText),
    column("Training", (trial) => trial.train, durationText),
    column("Prediction", (trial) => trial.predict, durationText),
    column("Retimed least", retimed(0), durationText),
    column("Retimed most", retimed(1), durationText),
    column("Note", noteOf),
    column("Block", (trial) => (hasBlocks && !trial.baseline ? trial.block : "")),
    ...view.parameters.map((name, place) => column(name, (trial) => trial.setting[place])),
  ];
  const caption = sentences(
    "A heading sorts by its column, and the CSV holds all rows that pass the filter.",
    view.scope,
    baseline &&
      `Gain is over the best baseline, ${baseline.model}, and positive where a trial is better.`,
    board.held_trials < board.all_trials &&
      `To stay small, the page holds ${countText(board.held_trials)} of the ${countText(board.all_trials)} trials: the leaders, the fronts and an even sample. “gridwalk show --format csv” gives them all.`,
  );
  const classOf = (trial) => (trial.baseline ? "baseline" : view.rolesOf(trial)[0] ? "chosen" : "");
  const table = { title: "Trials", columns, rows: view.trials, caption, isFiltered: true, classOf };
  return section("leaderboard", "Leaderboard", dataTable(table));
}
