// Making elements, and changing a page in place.

/** Children that are strings become text, never markup. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
  made.append(...children.filter((child) => child != null));
  return made;
}

/** Handles an event on whatever matches `selector`, now or later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

/**
 * Makes `old` look like `fresh`. Nodes are reused, by id where they have one, so focus, scroll and typed text stay.
 * An element with data-keep is left as it is, and one with data-local, which a script added, is not removed.
 */
export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "style" || name === "aria-busy") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const named = new Map();
  const unnamed = [];
  for (const node of old.childNodes) {
    if (node.id) named.set(node.id, node);
    else unnamed.push(node);
  }
  const isLocal = (node) => node.hasAttribute?.("data-local");
  const wanted = [...fresh.childNodes].map((node) => {
    const place = node.id ? -1 : unnamed.findIndex((one) => one.nodeName === node.nodeName && !isLocal(one));
    const twin = place < 0 ? named.get(node.id) : unnamed.splice(place, 1)[0];
    if (twin?.nodeName !== node.nodeName) return node;
    morph(twin, node);
    return twin;
  });
  const staying = new Set(wanted);
  for (const node of [...old.childNodes]) if (!staying.has(node) && !isLocal(node)) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    // Moving an element would reset its scroll and focus, so the text between elements moves instead.
    const stays = node instanceof Element && node.parentNode === old;
    while (next && (isLocal(next) || (stays && !(next instanceof Element)))) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}
