import {Customer, RequestContext, VendureEvent} from "@vendure/core";

/** Published once for each entrant whom a raffle has brought a win or a loss. Its context has the customer's language. */
export class FlashgateRaffleEvent extends VendureEvent {
  /**
   * @param product the name of the variant that the customer entered for
   * @param win nothing for a loss
   */
  constructor(
    readonly ctx: RequestContext,
    readonly customer: Customer,
    readonly product: string,
    readonly quantity: number,
    readonly win?: {payUrl: string; payBy: Date},
  ) {
    super();
  }
}
