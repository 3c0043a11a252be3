// The card's part for raffles. It is a module of its own, which raffle_loader.js fetches only for a sale that has one.

export {Entrant} from "./raffle_entrant.js";
export {raffleScreenOf} from "./raffle_screen.js";
export {untilNextSaleLook} from "./raffle_state.js";
export {EntryView} from "./raffle_view.js";

/** With the texts that the widget leaves out. */
export const languages = LANGUAGES;
