export type {FlashgateOptions} from "./options";
export {FlashgatePlugin} from "./plugin";
export {FlashgateRaffleEvent} from "./raffle-event";
