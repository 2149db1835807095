// A list whose rows can be added, removed, and moved by dragging or with the arrow keys.
import { element } from "./dom.js";

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  return svg;
}

export function button(attributes, act, ...children) {
  const made = element("button", { type: "button", class: "button small", ...attributes }, ...children);
  made.addEventListener("click", act);
  return made;
}

/** `controls` are the first rows, and `adders` pairs a button's noun with what makes a row. `fixed` rows stay. */
export function rows(controls, adders, { ordered }) {
  const list = element("ol", { class: "rows" });
  const said = element("span", { class: "unseen", "aria-live": "polite" });
  const held = new WeakMap();
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));

  function move(row, to) {
    const from = [...list.children].indexOf(row);
    if (to === from || !list.children[to]) return;
    // The others are moved past it, so that it keeps the focus and the pointer.
    if (to < from) row.after(...[...list.children].slice(to, from));
    else row.before(...[...list.children].slice(from + 1, to + 1));
    said.textContent = `Now ${to + 1} of ${list.children.length}`;
    changed();
  }

  function grip(row) {
    const title = "Move: drag, or use the arrow keys";
    const made = button({ class: "button small quiet square grip", "aria-label": title, title }, null, icon("grip"));
    made.addEventListener("keydown", (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      move(row, [...list.children].indexOf(row) + step);
    });
    // Pointer events, as HTML's own dragging does not work by touch everywhere.
    made.addEventListener("pointerdown", ({ pointerId }) => made.disabled || made.setPointerCapture(pointerId));
    made.addEventListener("pointermove", ({ pointerId, clientY }) => {
      if (!made.hasPointerCapture(pointerId)) return;
      const boxes = [...list.children].filter((other) => other !== row).map((other) => other.getBoundingClientRect());
      move(row, boxes.filter(({ top, height }) => top + height / 2 < clientY).length);
    });
    return made;
  }

  function add(control) {
    const row = element("li");
    const remove = () => (row.remove(), adding.querySelector("button").focus(), changed());
    const cross = button({ class: "button small quiet square", "aria-label": "Remove" }, remove, icon("cross"));
    row.append(...[ordered && grip(row), control.node, !control.fixed && cross].filter(Boolean));
    held.set(row, control);
    list.append(row);
    return row;
  }

  const adder = ([noun, make]) =>
    button({}, () => (add(make()).querySelector("input, select, textarea").focus(), changed()), icon("plus"), `Add ${noun}`);
  const adding = element("div", { class: "row" }, ...adders.map(adder), said);
  controls.forEach(add);
  return {
    node: element("div", { class: "list" }, list, adding),
    read: () => [...list.children].map((row) => held.get(row).read()),
  };
}
