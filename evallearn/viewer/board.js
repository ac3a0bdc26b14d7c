// Draws a game's board from the description in `viewer/frames.py`, and reports clicks on its cells.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const UNIT = 100;

// Text goes in as text, never as markup.
function element(tag, attributes = {}, ...children) {
  const [, inSvg, name] = tag.match(/^(svg:)?(.*)/);
  const made = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) made.addEventListener(key.slice(2), value);
    else if (value !== undefined && value !== null) made.setAttribute(key, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

function inPairs(cells) {
  return cells.flatMap((cell, index) => (index % 2 ? [[cells[index - 1], cell]] : []));
}

class Board {
  constructor(onClick = () => {}) {
    this.game = data.board;
    this.onClick = onClick;
    this.shown = null;
    this.turnTo(0);
  }

  // Put this player at the bottom.
  turnTo(side) {
    this.near = side;
    const game = this.game;
    if (!game.views) return;
    const view = game.views[game.near === null ? side : Number(side !== game.near)];
    this.cells = new Map(view.cells.map((cell) => [cell.name, cell]));
    this.svg = element("svg:svg", { viewBox: `0 0 ${game.size.join(" ")}`, "aria-label": "Board" });
    this.svg.innerHTML = `${view.backdrop}<marker id="head" orient="auto" markerWidth="3"
      markerHeight="3" refX="1.4" refY="1.5"><path d="M0 0V3L2.4 1.5z" fill="#15781b"/></marker>`;
    const layers = Array.from({ length: 4 }, () => this.svg.appendChild(element("svg:g")));
    [this.under, this.pieces, this.over, this.buttons] = layers;
    for (const { name, outline } of view.cells.filter((cell) => cell.outline)) {
      const onclick = () => this.onClick(name);
      const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), onclick());
      const attributes = { class: "cell", points: outline, "data-cell": name, role: "button" };
      this.buttons.append(element("svg:polygon", { ...attributes, onclick, onkeydown }));
    }
    byId("board").replaceChildren(this.svg);
    if (this.shown) this.show(...this.shown);
  }

  // `extras` may have cells that are `selected`, `targets`, `clickable` or `marked`; the cells of
  // an `arrow`; and a number for each cell in `worth`.
  show(frame, extras = {}) {
    this.shown = [frame, extras];
    if (!this.game.views) {
      byId("board").replaceChildren(element("pre", {}, frame.drawing));
      return;
    }
    const tint = (names, kind) =>
      (names || []).map((name) => element("svg:polygon", { class: kind, points: this.cells.get(name).outline }));
    this.under.replaceChildren(
      ...tint([...new Set(frame.last)], "last"), ...tint(extras.selected, "selected"), ...tint(extras.marked, "marked"),
    );
    this.placePieces(frame.pieces);
    this.over.replaceChildren(...this.targets(extras.targets || []), ...this.arrows(extras.arrow || []), ...this.numbers(extras.worth || {}));
    for (const button of this.buttons.children) {
      const name = button.dataset.cell;
      const held = frame.pieces.filter(([cell]) => cell === name).map(([, symbol]) => symbol);
      button.setAttribute("tabindex", extras.clickable?.includes(name) ? 0 : -1);
      button.setAttribute("aria-label", [name, held.length > 1 && held.length, held[0]].filter(Boolean).join(" "));
    }
  }

  // A piece that has moved keeps its element, and so slides to its new cell.
  placePieces(pieces) {
    const spare = new Set(this.pieces.children);
    const take = (test) => {
      const found = [...spare].find(test);
      spare.delete(found);
      return found;
    };
    const placeOf = ([cell, symbol, level]) => `${cell}|${symbol}|${level}`;
    const kept = pieces.map((piece) => take((each) => each.dataset.place === placeOf(piece)));
    const hasOneMover = kept.filter((each) => !each).length <= 2;
    pieces.forEach((piece, index) => {
      const [name, symbol, level] = piece;
      let drawn = kept[index] || (hasOneMover && take((each) => each.dataset.symbol === symbol));
      if (!drawn) {
        drawn = this.pieces.appendChild(element("svg:g", { class: "piece", "data-symbol": symbol }));
        drawn.innerHTML = this.game.symbols[symbol];
      }
      const { x, y, rise } = this.cells.get(name);
      drawn.dataset.place = placeOf(piece);
      drawn.style.transform = `translate(${x - UNIT / 2}px, ${y - UNIT / 2 + level * rise}px)`;
    });
    spare.forEach((each) => each.remove());
  }

  targets(names) {
    return names.map((name) => {
      const { x, y, rise } = this.cells.get(name);
      return element("svg:circle", { class: "target", cx: x, cy: y + 2 * rise, r: rise ? 26 : 14 });
    });
  }

  arrows(names) {
    const centres = names.map((name) => this.cells.get(name)).map(({ x, y, rise }) => [x, y + 2 * rise]);
    if (centres.length === 1) {
      return [element("svg:circle", { class: "arrow", cx: centres[0][0], cy: centres[0][1], r: 30 })];
    }
    return inPairs(centres).map(([[x1, y1], [x2, y2]]) =>
      element("svg:line", { class: "arrow", x1, y1, x2, y2, "marker-end": "url(#head)" }));
  }

  numbers(worth) {
    return Object.entries(worth).map(([name, points]) => {
      const { x, y } = this.cells.get(name);
      return element("svg:text", { class: "worth", x, y: y + 44 }, String(points));
    });
  }
}
