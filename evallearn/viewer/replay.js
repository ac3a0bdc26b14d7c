// Steps through stored games. A reviewed one also has a graph, and notes on each move.

const board = new Board();
const line = new Line(board, showFrame);
const percent = (share) => `${Math.round(100 * share)}%`;
const isReviewed = () => "expected" in line.game.frames[0];

function showFrame(frame) {
  board.show(frame, { arrow: frame.judgement && frame.bestCells, marked: frame.changes?.[0]?.cells });
  line.showGauge(frame.expected);
  line.showNotes(isReviewed() ? notesOn(frame) : []);
  byId("graph").querySelector(".now")?.setAttribute("d", `M${line.index} 0V1`);
}

function notesOn(frame) {
  const sides = data.board.sides, mover = sides[frame.mover];
  const notes = [element("p", {}, `${sides[0]} can expect ${percent(frame.expected)} of the points.`)];
  if (frame.judgement) {
    const verdict = `${frame.move} is ${frame.judgement === "inaccuracy" ? "an" : "a"} ${frame.judgement}.`;
    notes.unshift(
      element("p", {}, element("b", { class: frame.judgement }, verdict), ` It cost ${percent(frame.loss)}; ${frame.best} was better.`),
      element("p", {}, frame.line),
    );
  }
  return [
    ...notes,
    ...line.terms(`Where the two lines end, for ${mover}`, frame.costs || []),
    ...line.terms(`What the move changed, for ${mover}`, frame.changes || []),
  ];
}

function drawGraph() {
  const frames = line.game.frames, end = Math.max(frames.length - 1, 1), graph = byId("graph");
  const points = frames.map((frame, ply) => `${ply},${1 - frame.expected}`);
  graph.setAttribute("viewBox", `0 0 ${end} 1`);
  graph.replaceChildren(
    element("svg:polygon", { class: "area", points: `0,1 ${points.join(" ")} ${end},1` }),
    element("svg:path", { class: "level", d: `M0 .5H${end}` }),
    element("svg:path", { class: "now", d: `M${line.index} 0V1` }),
    ...frames.flatMap((frame, ply) =>
      frame.judgement ? [element("svg:path", { class: `slip ${frame.judgement}`, d: `M${points[ply]}h0` })] : []),
  );
  graph.onclick = (event) => {
    const { left, width } = graph.getBoundingClientRect();
    line.go(Math.round((end * (event.clientX - left)) / width));
  };
  byId("counts").replaceChildren(...data.board.sides.map((name, side) =>
    element("div", {}, name, ...Object.entries(SIGNS).map(([kind, sign]) => {
      const count = frames.filter((frame) => frame.mover === side && frame.judgement === kind).length;
      return element("span", { class: kind, title: kind }, `${count} ${sign}`);
    }))));
}

function openGame(number) {
  line.load(data.games[number], 0);
  byId("summary").hidden = !isReviewed();
  if (isReviewed()) drawGraph();
}

byId("games").hidden = data.games.length < 2;
byId("games").append(...data.games.map(({ players, result }, number) =>
  element("option", {}, `${number + 1}. ${players.join(" \u2013 ")}${result && `: ${result}`}`)));
byId("games").onchange = (event) => {
  openGame(event.target.selectedIndex);
  event.target.blur();
};
openGame(0);
