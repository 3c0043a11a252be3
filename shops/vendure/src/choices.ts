import type {CustomProductFields} from "@vendure/core";

import type {OwnerMessage} from "./owner-messages";
import type {Terms, Tier} from "./sale-api";

const WINNERS_PER_MINUTE = 60;
const REGULAR_CHANCES = 3;
const MOST_PER_ENTRANT = 100;
/** A winner's time to reach the payment step. A raffle's winners are away, and must first read their email. */
const PAY_WITHIN = {draw: "10m", raffle: "24h"};

/** How a drop chooses its winners. It is stored as JSON. */
export interface Choices {
  /** Makes the drop a raffle. */
  entriesOpenAt?: string;
  perHousehold?: number;
  /** Whether accounts that were made after the drop was scheduled come behind all others. */
  newLast?: true;
  regulars?: {orders: number; chances: number};
  members?: "first" | "only";
  /** The public ids of the members' groups, sorted. */
  groups?: string[];
  /** For those whom a members' presale leaves out. */
  message?: string;
}

/** Leaves out what is not chosen, so that two forms that mean the same give the same JSON. */
export function choicesOf(form: CustomProductFields, groups: string[]): Choices {
  const {flashgateEntriesOpenAt: opens, flashgateRegularOrders: orders, flashgateMembers: members} = form;
  return {
    entriesOpenAt: opens ? new Date(Math.floor(opens.getTime() / 1000) * 1000).toISOString() : undefined,
    perHousehold: form.flashgatePerHousehold ?? undefined,
    newLast: form.flashgateNewLast === false ? undefined : true,
    regulars: orders ? {orders, chances: form.flashgateRegularChances ?? REGULAR_CHANCES} : undefined,
    members: members === "first" || members === "only" ? members : undefined,
    groups: groups.length > 0 ? [...groups].sort() : undefined,
    message: form.flashgateMessage?.replace(/[\p{Cc}\s]+/gu, " ").trim() || undefined,
  };
}

export function mistakeIn({entriesOpenAt, perHousehold, members, groups}: Choices, perBuyer: number, startsAt: Date): OwnerMessage | undefined {
  // Groups that are named to no effect would look like a presale, and be open to all.
  if (Boolean(members) !== Boolean(groups)) return "members_and_groups";
  // A reservation is claimed whole, so one above the household's limit could never be paid.
  if (perHousehold !== undefined && perHousehold < perBuyer) return "household_below_buyer";
  if (entriesOpenAt === undefined) return undefined;
  if (startsAt.getTime() <= Math.max(Date.parse(entriesOpenAt), Date.now())) return "entries_before_start";
  return perBuyer > MOST_PER_ENTRANT ? "raffle_per_buyer" : undefined;
}

export function termsOf(choices: Choices, scheduledAt: Date, winnersPerMinute?: number | null): Pick<Terms, "pay_within" | "room" | "raffle" | "per_household" | "tiers"> {
  const [rate, tiers] = [evenPace(winnersPerMinute ?? WINNERS_PER_MINUTE), tiersOf(choices, scheduledAt)];
  return {
    ...choices.entriesOpenAt ? {pay_within: PAY_WITHIN.raffle, raffle: {opens_at: choices.entriesOpenAt, rate}} : {pay_within: PAY_WITHIN.draw, room: {rate}},
    per_household: choices.perHousehold,
    tiers: tiers.length > 0 ? tiers : undefined,
  };
}

/** The first tier that fits applies. So a new account is last even if it is a member's. */
function tiersOf({newLast, regulars, members, groups, message}: Choices, scheduledAt: Date): Tier[] {
  const member = {"claim:groups": groups ?? []};
  const eligible = members === "only" ? member : {};
  const tiers: Tier[] = [];
  if (newLast) tiers.push({name: "new", where: {...eligible, "claim:created_at": {after: scheduledAt.toISOString().replace(/\.\d+Z$/, "Z")}}, chances: "last"});
  if (members === "first") tiers.push({name: "members", where: member, chances: "first"});
  if (regulars) tiers.push({name: "regulars", where: {...eligible, "claim:orders": {at_least: regulars.orders}}, chances: regulars.chances});
  if (members === "only") tiers.push({name: "members", where: member, chances: 1}, {name: "others", chances: "none", message});
  return tiers;
}

/** A room lets a whole period's count in at once, so the period is about two seconds. */
function evenPace(winnersPerMinute: number): string {
  const count = winnersPerMinute < 10 ? 1 : Math.max(2, Math.ceil(winnersPerMinute / 30));
  return `${count}/${Math.round(count * 60_000 / winnersPerMinute)}ms`;
}
