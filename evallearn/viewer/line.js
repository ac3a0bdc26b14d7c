// A line of play beside the board: the players, the list of moves, and the way through it.

const SIGNS = { inaccuracy: "?!", mistake: "?", blunder: "??" };
const signed = (points) => (points > 0 ? "+" : points < 0 ? "\u2212" : "") + Math.abs(points);

class Line {
  // `onShow(frame, isLatest)` draws whatever else belongs to a position.
  constructor(board, onShow) {
    this.board = board;
    this.onShow = onShow;
    const actions = {
      first: () => this.go(0),
      back: () => this.step(-1),
      forward: () => this.step(1),
      last: () => this.go(Infinity),
      flip: () => this.turnTo(1 - board.near),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    const keys = { Home: "first", ArrowUp: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last", ArrowDown: "last", f: "flip" };
    addEventListener("keydown", (event) => {
      const isTaken = event.target.matches?.("input, select") || event.ctrlKey || event.metaKey || event.altKey;
      if (isTaken || !keys[event.key]) return;
      event.preventDefault();
      actions[keys[event.key]]();
    });
  }

  load(game, index) {
    this.game = game;
    this.buttons = [];
    const list = [];
    let lastMover = null, number = 0;
    game.frames.forEach((frame, ply) => {
      if (!ply || frame.mover === null) return;
      if (lastMover === null || frame.mover <= lastMover) list.push(element("span", {}, String(++number)));
      lastMover = frame.mover;
      const before = game.frames[ply - 1];
      const text = (before.mover === null ? `${before.move}: ` : "") + frame.move + (SIGNS[frame.judgement] || "");
      this.buttons[ply] = element("button", { class: frame.judgement, onclick: () => this.go(ply) }, text);
      this.buttons[ply].style.gridColumn = 2 + frame.mover;
      list.push(this.buttons[ply]);
    });
    byId("moves").replaceChildren(...list, ...(game.result ? [element("p", {}, game.result)] : []));
    this.namePlayers();
    this.go(index);
  }

  turnTo(side) {
    this.board.turnTo(side);
    this.namePlayers();
    this.go(this.index);
  }

  namePlayers() {
    for (const [id, side] of [["near", this.board.near], ["far", 1 - this.board.near]]) {
      const name = this.game.players[side], colour = data.board.sides[side];
      byId(id).replaceChildren(name, element("small", {}, name === colour ? "" : colour));
    }
  }

  // A roll is shown with its move, so a step passes over it.
  step(by) {
    const next = this.index + by;
    this.go(this.game.frames[next]?.mover === null && this.game.frames[next + by] ? next + by : next);
  }

  go(index) {
    const frames = this.game.frames;
    this.index = Math.max(0, Math.min(index, frames.length - 1));
    this.buttons.forEach((button, ply) => button.toggleAttribute("aria-current", ply === this.index));
    const list = byId("moves"), current = this.buttons.findLast((button, ply) => button && ply <= this.index);
    list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
    this.onShow(frames[this.index], this.index === frames.length - 1);
  }

  // `expected` is the first player's result. The light part is the player's at the bottom.
  showGauge(expected) {
    byId("gauge").hidden = expected === undefined;
    byId("gauge").firstChild.style.height = `${100 * (this.board.near ? 1 - expected : expected)}%`;
  }

  // Pointing at a feature marks its own cells.
  terms(heading, terms) {
    const mark = (marked) => () => this.board.show(this.board.shown[0], { ...this.board.shown[1], marked });
    const rows = terms.map(({ feature, words, points, cells = [] }) =>
      element("div", { class: "term", tabindex: cells.length ? 0 : null, onmouseenter: mark(cells), onfocus: mark(cells), onmouseleave: mark([]), onblur: mark([]) },
        element("b", { class: points > 0 ? "gain" : "blunder" }, signed(points)),
        element("div", {}, feature.replaceAll("_", " ") + (cells.length ? ` (${cells.join(", ")})` : ""), element("small", {}, words))));
    return rows.length ? [element("h2", {}, heading), ...rows] : [];
  }

  showNotes(parts) {
    byId("notes").hidden = !parts.length;
    byId("notes").replaceChildren(...parts);
  }
}
