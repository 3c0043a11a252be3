import {ScheduledTask} from "@vendure/core";

import {ConnectionCheck} from "./connection-check";
import {DropSync} from "./drop-sync";
import {RaffleReader} from "./raffle-reader";
import {Reporter} from "./reporter";

/** Vendure's scheduler runs each in one process at a time. */
export const tasks = [
  new ScheduledTask({
    id: "flashgate-reports",
    description: "Reports paid, refunded and cancelled orders to flashgate, and cancels those that stay unpaid",
    schedule: "*/2 * * * * *",
    execute: ({injector, scheduledContext}) => injector.get(Reporter).reportDue(scheduledContext),
  }),
  new ScheduledTask({
    id: "flashgate-drops",
    description: "Tells flashgate of drops, their prices and their stock, and fetches their figures",
    schedule: "*/2 * * * * *",
    execute: ({injector, scheduledContext}) => injector.get(DropSync).syncDue(scheduledContext),
  }),
  new ScheduledTask({
    id: "flashgate-raffles",
    description: "Reads who has won and lost flashgate's raffles, and has them told by email",
    schedule: "*/2 * * * * *",
    execute: ({injector, scheduledContext}) => injector.get(RaffleReader).readDue(scheduledContext),
  }),
  new ScheduledTask({
    id: "flashgate-connection",
    description: "Shows in the global settings whether flashgate can be reached",
    schedule: "* * * * *",
    execute: ({injector, scheduledContext}) => injector.get(ConnectionCheck).refresh(scheduledContext),
  }),
];
