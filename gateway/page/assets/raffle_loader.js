/** @typedef {typeof import("./raffle.js")} RafflePart */

/**
 * The card's part for raffles, once it is there.
 * @type {RafflePart|undefined}
 */
export let rafflePart;

let failures = 0;

/** @param {RafflePart} part */
export function useRafflePart(part) {
  rafflePart = part;
  // A reload of the gateway's file can take a language away between the two scripts.
  for (const {tag, texts} of LANGUAGES) Object.assign(texts, (part.languages.find((language) => language.tag === tag) ?? part.languages[0]).texts);
}

/**
 * @param {URL} base of the gateway's scripts
 * @returns {Promise<boolean>} whether the part is there
 */
export async function loadRafflePart(base) {
  try {
    // A browser remembers that a module has failed, so each further try needs another address.
    if (!rafflePart) useRafflePart(await import(`${base}raffle.js${failures ? `?try=${failures}` : ""}`));
    return true;
  } catch {
    failures++;
    return false;
  }
}
