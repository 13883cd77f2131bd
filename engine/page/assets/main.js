// Puts the page together, and remakes the parts that a control bears on.

const chosen = { run: 0, board: 0, metric: 0, step: 0 };
const parts = {
  title: element("header", {}),
  controls: element("div", { className: "controls", id: "choices" }),
  answer: element("div", {}),
  comparison: element("div", {}),
  board: element("div", {}),
  run: element("div", {}),
};
const contents = element("nav", { ariaLabel: "Contents" });

function boardMenus(run) {
  if (run.boards.length === 0) return [];
  const { target, split } = run.boards[chosen.board];
  const choose = (change) => {
    Object.assign(chosen, change);
    showBoard();
  };
  const placeOf = (wanted, splitWanted) =>
    run.boards.findIndex(
      (board) => board.target === wanted && (splitWanted ?? board.split) === board.split,
    );
  const targets = distinct(run.boards.map((board) => board.target));
  const splits = run.boards.filter((board) => board.target === target).map((board) => board.split);
  const chooseTarget = (place) => {
    const alike = placeOf(targets[place], split);
    choose({ board: alike >= 0 ? alike : placeOf(targets[place]) });
  };
  return [
    menu("Target", targets, targets.indexOf(target), chooseTarget),
    menu("Split", splits, splits.indexOf(split), (at) =>
      choose({ board: placeOf(target, splits[at]) }),
    ),
    menu(
      "Metric",
      run.metrics.map(({ name }) => name),
      chosen.metric,
      (metric) => choose({ metric }),
    ),
    menu("Time", Object.values(stepNames), chosen.step, (step) => choose({ step })),
  ];
}

function showBoard() {
  const run = page.runs[chosen.run];
  const focused = parts.controls.querySelector(":focus")?.name;
  const runMenu = menu(
    "Run",
    page.runs.map(({ name }) => name),
    chosen.run,
    showRun,
  );
  refill(parts.controls, runMenu, boardMenus(run));
  parts.controls.querySelector(`[name="${focused}"]`)?.focus();
  const board = run.boards[chosen.board];
  const view =
    board && new BoardView(run, board, chosen.metric, Object.keys(stepNames)[chosen.step]);
  refill(
    parts.answer,
    view ? answerSection(view) : paragraph("The run has no complete trial to rank.", "verdict"),
  );
  refill(
    parts.board,
    view && [leaderboardSection(view), heldOutSection(view), searchSection(view)],
  );
  listContents();
}

function listContents() {
  const link = (heading) =>
    element("a", { href: `#${heading.parentNode.id}` }, heading.textContent);
  refill(contents, [...document.querySelectorAll("h2")].map(link));
}

function showRun(place) {
  Object.assign(chosen, { run: place, board: 0, metric: 0 });
  const run = page.runs[place];
  run.boardsTable ??= boardsTable(run);
  document.title = `${run.name}: gridwalk report`;
  const audience = page.shows_people
    ? paragraph(
        "This page shows single people, with their ids. Keep it as you keep the data.",
        "warning",
      )
    : null;
  refill(
    parts.title,
    element("h1", {}, "Which model is worth its training time?"),
    paragraph(
      sentences(`The study ${run.study}, from ${run.name}.`, !audience && "Aggregates only."),
      "aside",
    ),
    contents,
    audience,
    paragraph(
      run.is_synthetic && "The data is SYNTHETIC. These results say nothing about real people.",
      "warning",
    ),
    paragraph(
      !run.is_finished && "The run is unfinished. These are its results so far.",
      "warning",
    ),
  );
  showBoard();
  refill(parts.run, picturesSection(run), failuresSection(run), methodsSection(run));
  listContents();
}

const areNamedApart = distinct(page.runs.map(({ name }) => name)).length === page.runs.length;
page.runs.forEach((run, place) => {
  run.modelPlaces = modelPlaces(run);
  run.name += areNamedApart ? "" : ` (${place + 1})`;
});
document.body.ariaBusy = "false";
document.body.append(element("main", {}, Object.values(parts)));
showRun(0);
refill(parts.comparison, comparisonSection(page.runs));
listContents();
