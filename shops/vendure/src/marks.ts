import {createHmac} from "node:crypto";

const MOST_MARKS = 8;
/** Carriers' names for lockers and counters, which strangers share. */
const PICKUP_POINT = /packstation|postfiliale|paketshop|parcelshop|parcellocker|pickuppoint|pointrelais|paczkomat/;
/** The calling codes of one and two digits. All others have three. */
const CALLING_CODE = /^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})/;
/** Strangers type the same filler into a field that they must not leave empty. */
const FILLER = /^\d{0,5}$|^(\d)\1+$|(\d)\2{6}$|^123456(7|78|789|7890)?$|12345678$|87654321/;

type Typed = string | null | undefined;

/** What of a postal address tells one household from another. A name does not. */
export interface Address {
  streetLine1?: Typed;
  streetLine2?: Typed;
  postalCode?: Typed;
  city?: Typed;
  countryCode?: Typed;
}

/**
 * The marks by which flashgate tells that two orders are of one household, without seeing an address.
 *
 * @param key flashgate must not have it, or it could try every phone number
 */
export function marksOf(key: string, addresses: Address[], emails: Typed[], phones: Typed[]): string[] {
  const facts = new Set([...addresses.flatMap(addressFacts), ...emails.flatMap(emailFacts), ...phones.flatMap(phoneFacts)]);
  return [...facts].slice(0, MOST_MARKS).map((fact) => createHmac("sha256", key).update(fact).digest("hex").slice(0, 32));
}

export function isSameAddress(one: Address, other: Address): boolean {
  return addressFacts(one).join() === addressFacts(other).join();
}

/** A town has several names, so it counts only where there is no postcode. */
function addressFacts({streetLine1, streetLine2, postalCode, city, countryCode}: Address): string[] {
  const [street, country] = [bare(streetLine1) + bare(streetLine2), bare(countryCode)];
  const postcode = bare(postalCode).slice(0, country === "us" ? 5 : undefined); // ZIP+4 is optional
  return !street || PICKUP_POINT.test(street) ? [] : [`address ${country} ${postcode || bare(city)} ${street}`];
}

function emailFacts(typed: Typed): string[] {
  const [tagged, host] = fold(typed).split("@");
  const [name, domain] = [bare(tagged.split("+")[0]), bare(host)];
  return name && domain ? [`email ${name} ${domain === "googlemailcom" ? "gmailcom" : domain}`] : [];
}

/** A number with a calling code also counts without it, as it is dialled at home. */
function phoneFacts(typed: Typed): string[] {
  const dialled = fold(typed).replace(/[^\d+]/g, "");
  const whole = dialled.replaceAll("+", "").replace(/^0+/, "");
  // North Americans write their code without the +.
  const atHome = /^(\+|00|1\d{10}$)/.test(dialled) ? whole.replace(CALLING_CODE, "").replace(/^0+/, "") : whole;
  return FILLER.test(atHome) ? [] : [`phone ${whole}`, `phone ${atHome}`];
}

/** Only the letters and digits, without accents and invisible signs. Japanese addresses often have the long vowel's stroke for a hyphen. */
function bare(typed: Typed): string {
  return fold(typed).normalize("NFD").replace(/[^\p{L}\p{M}\p{N}]+|[\u0300-\u036f]|\p{Variation_Selector}|(?<=\d)ー/gu, "");
}

/** One case and one width. By way of capitals, ß is ss. */
function fold(typed: Typed): string {
  return (typed ?? "").normalize("NFKC").toUpperCase().toLowerCase();
}
