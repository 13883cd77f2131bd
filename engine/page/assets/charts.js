// Charts: laying out their panels, drawing them one at a time, and exporting them.
//
// A chart is { panels, ... }, and a panel { title, traces, x, y }, whose axes are Plotly's, with a
// plain text as the title. Traces with the same name share one entry in the legend.

const font = { family: "Helvetica, Arial, sans-serif", size: 13, color: ink };
const widthOfExport = 860;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${font.size}px ${font.family}`;

const axisStyle = {
  automargin: true,
  showline: true,
  linecolor: ink,
  ticks: "outside",
  ticklen: 4,
  tickfont: { size: 12 },
  gridcolor: "#ECECEC",
  zeroline: false,
  exponentformat: "power",
  minexponent: 6,
  separatethousands: true,
};

/** Plotly sets a legend in one row, or else in columns that are all as wide as its widest entry. */
function legendHeight(names, title, room) {
  const widths = names.map((name) => ruler.measureText(name.slice(0, 48)).width + 48);
  const left = room - (title ? ruler.measureText(title).width + 12 : 0);
  const columns = Math.max(Math.floor(left / extent(widths)[1]), 1);
  const rows = sum(widths) < left ? Math.min(names.length, 1) : Math.ceil(names.length / columns);
  return rows * 20 + (rows > 0 ? 12 : 0);
}

/** Sizes are in pixels. */
function gridOf(chart, width) {
  const { panels, leastWidth = 280, mostWidth, height, isSquare, sharesY, gap = 0 } = chart;
  const margins = chart.layout?.coloraxis ? 160 : 84;
  const most = Math.max(Math.floor(width / leastWidth), 1);
  const rows = Math.ceil(panels.length / most);
  const columns = Math.ceil(panels.length / rows);
  const head = panels.some(({ title }) => title) ? 24 : 0;
  const gaps = { x: sharesY ? 48 : 92, y: 62 + head + gap };
  const fullWidth = Math.min(width, mostWidth ?? (isSquare ? columns * 450 : width));
  const panelWidth = (fullWidth - margins - (columns - 1) * gaps.x) / columns;
  const usual = panels.length > 1 ? 190 : Math.min(0.85 * panelWidth, 330);
  const panelHeight = height ?? (isSquare ? panelWidth : usual);
  return { rows, columns, head, gaps, panelWidth, panelHeight, fullWidth };
}

function placePanel(layout, panel, place, grid, sharesY) {
  const span = (at, count, size, gap) => {
    const whole = count * (size + gap) - gap;
    return [(at * (size + gap)) / whole, Math.min((at * (size + gap) + size) / whole, 1)];
  };
  const [row, across] = [Math.floor(place / grid.columns), place % grid.columns];
  const xs = span(across, grid.columns, grid.panelWidth, grid.gaps.x);
  const ys = span(grid.rows - 1 - row, grid.rows, grid.panelHeight, grid.gaps.y);
  const id = place > 0 ? place + 1 : "";
  const axis = ({ title = "", ...own }, domain, anchor) => {
    return {
      ...axisStyle,
      ...own,
      title: { text: plain(title, 60), standoff: 8, font },
      domain,
      anchor,
    };
  };
  layout[`xaxis${id}`] = axis(panel.x, xs, `y${id}`);
  layout[`yaxis${id}`] = axis(
    across > 0 && sharesY ? { ...panel.y, title: "" } : panel.y,
    ys,
    `x${id}`,
  );
  if (sharesY && place > 0) layout[`yaxis${id}`].matches = "y";
  if (panel.title) {
    const text = `<b>${plain(panel.title, Math.round(grid.panelWidth / 6.5))}</b>`;
    const corner = { x: xs[0], y: ys[1], xanchor: "left", yanchor: "bottom", yshift: 2 };
    layout.annotations.push({ text, ...corner, xref: "paper", yref: "paper", showarrow: false });
  }
  return panel.traces.map((trace) => ({ ...trace, xaxis: `x${id}`, yaxis: `y${id}` }));
}

function plotOf(chart, width, isSynthetic) {
  const grid = gridOf(chart, width);
  const layout = { font, annotations: [], hovermode: "closest", ...chart.layout };
  const named = new Set();
  const data = chart.panels
    .flatMap((panel, place) => placePanel(layout, panel, place, grid, chart.sharesY))
    .map(({ name = "", ...trace }) => {
      const showlegend = name !== "" && !named.has(name) && named.add(name).size <= 24;
      return { ...trace, name: plain(name, 48), legendgroup: plain(name), showlegend };
    });
  const legend = legendHeight([...named].slice(0, 24), chart.legendTitle, grid.fullWidth - 84);
  const inner = grid.rows * (grid.panelHeight + grid.gaps.y) - grid.gaps.y;
  const t = 12 + grid.head + legend + (isSynthetic ? 20 : 0);
  Object.assign(layout, {
    width: grid.fullWidth,
    height: t + inner + 56 + (chart.gap ?? 0),
    margin: { l: 64, r: 20, t, b: 56 },
    showlegend: named.size > 0,
    hoverlabel: { bgcolor: "white", align: "left" },
    legend: {
      orientation: "h",
      x: 0,
      y: 1 + (grid.head + 4) / inner,
      yanchor: "bottom",
      traceorder: "normal",
      itemsizing: "trace",
      title: { text: plain(chart.legendTitle ?? ""), font },
    },
  });
  if (isSynthetic) {
    const corner = { x: 1, xref: "paper", xanchor: "right", y: 1, yanchor: "top", pad: { t: 6 } };
    layout.title = {
      text: "<b>SYNTHETIC DATA</b>",
      font: { size: 12, color: "#A33A00" },
      ...corner,
    };
  }
  return { data, layout };
}

/** Charts wait their turn, so that the page answers between any two. */
const waitingCharts = new Set();

function drawNext() {
  const [node] = waitingCharts;
  if (!node) {
    document.body.ariaBusy = "false";
    return;
  }
  setTimeout(drawNext);
  waitingCharts.delete(node);
  if (!node.isConnected) return;
  node.drawnAt = node.clientWidth;
  const config = { displayModeBar: false, showTips: false };
  Plotly.newPlot(node, { ...node.plotAt(node.drawnAt), config });
}

function drawSoon(node) {
  waitingCharts.add(node);
  if (document.body.ariaBusy !== "true") setTimeout(drawNext);
  document.body.ariaBusy = "true";
}

addEventListener("resize", () => {
  for (const node of document.querySelectorAll(".chart")) {
    if (node.drawnAt !== node.clientWidth) drawSoon(node);
  }
});

/** `chartAt` gives the chart for a width. An export is as wide whatever the window. */
function figure(run, title, caption, chartAt) {
  const node = element("div", { className: "chart", role: "img", ariaLabel: title });
  node.plotAt = (width) => plotOf(chartAt(width), width, run.is_synthetic);
  const save = async () => {
    const plot = node.plotAt(widthOfExport);
    const { width, height } = plot.layout;
    const svg = await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
    download(title, "svg", svg, "image/svg+xml");
  };
  drawSoon(node);
  return captioned(title, button("Save SVG", save), caption, node);
}
