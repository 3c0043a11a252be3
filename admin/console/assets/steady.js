// Keeps a drawing from taking away what the pointer or the keyboard is on.

/** A focus that a click has left behind does not count, or a list would stand still from the first click on. */
const IN_USE = ":hover, :has(:focus-visible)";

/**
 * Whether the pointer or the keyboard is on a list.
 * @param {string} id
 */
export const isInUse = (id) => Boolean(document.getElementById(id)?.matches(IN_USE));

/**
 * @param {string} id of a list
 * @param {number} index of its row
 */
export function isInView(id, index) {
  const box = document.getElementById(id)?.children[index]?.getBoundingClientRect();
  return Boolean(box && box.bottom > 0 && box.top < innerHeight && box.right > 0 && box.left < innerWidth);
}

/** The control that had the focus before a dialog took it, and what lay around it. */
let opener = /** @type {HTMLElement[]} */ ([]);

/**
 * Runs draw. The row that is in use then stands where it stood, and the focus is on the same control or the nearest.
 * @param {() => void} draw
 */
export function steadily(draw) {
  const row = document.querySelector("#orders tr:hover") ?? document.querySelector("#orders tr:has(:focus-visible)");
  const top = row?.getBoundingClientRect().top ?? 0;
  const [hadDialog, focused] = [hasDialog(), around(document.activeElement)];
  draw();
  if (row?.isConnected) {
    const shift = () => row.getBoundingClientRect().top - top;
    row.closest(".scroll")?.scrollBy(0, shift());
    scrollBy(0, shift());
  }
  if (hasDialog() && !hadDialog) opener = focused;
  else if (hadDialog && !hasDialog()) focusFirst(opener);
  else if (focused.length > 0 && (document.activeElement !== focused[0] || !canHoldFocus(focused[0]))) focusFirst([document.activeElement, ...focused]);
}

const hasDialog = () => Boolean(document.querySelector("dialog[open]"));

/**
 * An element, the one that its data-then names as its successor, and those around it that can take the focus.
 * @param {?Element} element
 */
function around(element) {
  if (!(element instanceof HTMLElement) || element === document.body) return [];
  const all = [element, document.getElementById(element.dataset.then ?? "")];
  for (let outer = element.parentElement; outer; outer = outer.parentElement) if (outer.hasAttribute("tabindex")) all.push(outer);
  return all.filter((candidate) => candidate !== null);
}

/** @param {?Element} element */
const canHoldFocus = (element) => element !== document.body && Boolean(element?.checkVisibility({visibilityProperty: true})) && !element?.matches(":disabled");

/** @param {(?Element)[]} candidates */
function focusFirst(candidates) {
  /** @type {HTMLElement|undefined} */ (candidates.find(canHoldFocus))?.focus({preventScroll: true});
}
