// Plays against the server, which holds the game. Clicks build up one of its legal moves.

const board = new Board(onClick);
const line = new Line(board, showFrame);
let state = null;
let clicked = [];
let hint = null;
let isFailing = false;
let queue = Promise.resolve();

// Requests go one at a time, so that their answers cannot cross.
function ask(action, body) {
  queue = queue.then(async () => {
    document.body.setAttribute("aria-busy", true);
    let answer;
    try {
      const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
      answer = await (await fetch(action, body && options)).json();
    } catch {
      answer = { error: "The server does not answer. Is it still running?" };
    }
    receive(answer, action);
  });
}

function receive(answer, action) {
  byId("problem").hidden = !answer.error;
  byId("problem").textContent = answer.error || "";
  isFailing = Boolean(answer.error) && (action === "reply" || isFailing);
  if (answer.state) {
    const hasNewSide = answer.state.person !== state?.person;
    [state, clicked, hint] = [answer.state, [], answer.hint];
    if (hasNewSide) board.turnTo(state.person);
    byId("strength").replaceChildren(...state.strengths.map((name) => element("option", {}, name)));
    byId("strength").selectedIndex = state.strength;
    line.load(state, Infinity);
  }
  if (state?.isWaiting && answer.state && !isFailing) ask("reply", {});
  else document.body.removeAttribute("aria-busy");
}

const play = (move) => ask("move", { move, ply: state.frames.length - 1 });
const startsWith = (path, cells) => cells.every((cell, index) => path[index] === cell);
const mayMove = () => line.index === state.frames.length - 1 && (!state.isWaiting || isFailing);
const pathsAfter = (cells) => state.legal.flatMap((move) => move.clicks).filter((path) => startsWith(path, cells));
const nextCells = (cells) => [...new Set(pathsAfter(cells).map((path) => path[cells.length]))].filter(Boolean);
const movesMade = () => state.legal.filter((move) => move.clicks.some((path) => path.length === clicked.length && startsWith(path, clicked)));

function onClick(cell) {
  if (!mayMove()) return;
  const done = clicked.slice(0, clicked.length - (clicked.length % 2));
  const isRepeat = clicked.length % 2 && clicked.at(-1) === cell;
  const start = isRepeat ? null : [clicked, done, []].find((cells) => nextCells(cells).includes(cell));
  clicked = start ? [...start, cell] : isRepeat ? done : [];
  // A jump that must go on keeps its piece in hand.
  const next = nextCells(clicked);
  if (start && clicked.length % 2 === 0 && next.length === 1 && next[0] === cell) clicked.push(cell);
  const moves = clicked.length ? movesMade() : [];
  if (moves.length === 1 && !nextCells(clicked).length) play(moves[0].text);
  line.go(Infinity);
}

// The pieces as they stand after the steps that have been clicked so far.
function piecesSoFar(pieces) {
  const moved = [...pieces];
  for (const [from, to] of inPairs(clicked)) {
    const [[, symbol]] = moved.splice(moved.findLastIndex(([cell]) => cell === from), 1);
    const below = moved.findLast(([cell, other]) => cell === to && other === symbol);
    moved.push([to, symbol, below ? Math.min(below[2] + 1, 4.6) : 0]);
  }
  return moved;
}

function showFrame(frame, isLatest) {
  const isLive = isLatest && mayMove(), next = isLive ? nextCells(clicked) : [];
  const places = isLive && pathsAfter([]).every((path) => path.length === 1);
  board.show(isLive && frame.pieces ? { ...frame, pieces: piecesSoFar(frame.pieces) } : frame, {
    clickable: isLive ? [...next, ...nextCells([])] : [],
    selected: isLive && clicked.length % 2 && !places ? clicked.slice(-1) : [],
    targets: clicked.length % 2 || places ? next : [],
    arrow: isLatest && hint?.cells,
    worth: isLatest && byId("worth").checked && state.worth,
  });
  const offered = clicked.length ? movesMade() : state.legal.filter((move) => !move.clicks.length);
  byId("choices").replaceChildren(
    ...(isFailing ? [element("button", { onclick: () => ask("reply", {}) }, "Ask it again")] : []),
    ...(isLive ? offered : []).map((move) => element("button", { onclick: () => play(move.text) }, move.text)),
  );
  byId("status").textContent = statusText();
  line.showGauge(state.expected);
  line.showNotes(isLatest ? line.terms(`Score ${signed(state.score)} for ${data.board.sides[state.person]}`, state.terms) : []);
}

function statusText() {
  if (state.result) return `${state.result}. Review the game below.`;
  if (isFailing) return "Your opponent gave no move. You may move for it.";
  if (state.isWaiting) return "Thinking\u2026";
  return hint ? `Try ${hint.text}.` : "Your move.";
}

function onEnter(id, action) {
  byId(id).onkeydown = ({ key, target }) => {
    if (key !== "Enter" || !target.value.trim()) return;
    action(target.value);
    target.value = "";
  };
}

byId("undo").onclick = () => ask("undo", {});
byId("hint").onclick = () => ask("hint", {});
byId("swap").onclick = () => ask("settings", { person: 1 - state.person });
byId("restart").onclick = () => ask("restart", {});
byId("strength").onchange = ({ target }) => ask("settings", { strength: target.selectedIndex });
byId("worth").onchange = () => line.go(line.index);
onEnter("typed", play);
onEnter("pasted", (position) => ask("restart", { position }));
ask("state");
