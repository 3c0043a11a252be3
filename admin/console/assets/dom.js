/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * Makes an element. Strings among the children become text, never markup.
 * @param {string} tag
 * @param {Partial<HTMLElement>} [properties]
 * @param {...(Node|string)} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Shows a message, or hides its box when there is none.
 * @param {string} id
 * @param {string} text
 */
export function warn(id, text) {
  write(id, text);
  byId(id).hidden = !text;
}

/**
 * Gives an element new children, but keeps each that would look the same, and with it focus and selection.
 * @param {string} id
 * @param {Element[]} children
 */
export function fill(id, children) {
  const parent = byId(id);
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

/** @param {string} name such as sold_out */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {number} value */
export const number = (value) => Math.round(value).toLocaleString("en");

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString("en-GB", {month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit"});

/** @param {string} state */
export function badge(state) {
  const element = make("span", {className: "badge"}, words(state));
  element.dataset.state = state;
  return element;
}

/** @param {string} text */
export const emptyRow = (text) => make("tr", {}, make("td", {className: "muted", colSpan: 7}, text));

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  write("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(write, 5000, "toast", "");
}
