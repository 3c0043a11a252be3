import {I18nService} from "@vendure/core";

// A link is appended to those that end in a colon. Vendure fills in no placeholder for a language such as zh_Hans.
const english = {
  guest: "Sign in to buy the sale's product: ",
  overdue: "The time to pay for the sale's product has run out: ",
  not_reserved: "You have no reservation of the sale's product, or it has run out: ",
  wrong_quantity: "Change the quantity of the sale's product to the one that you reserved: ",
  already_claimed: "Your reservation of the sale's product is already used by another order: ",
  unavailable: "The sale's product cannot be ordered just now. Nothing was charged. Please try again shortly: ",
  held: "This order was paid without a reservation. Refund it, or clear its field \"flashgate: refund due\".",
  unchecked: "flashgate cannot be reached to check this order's reservation. Try again shortly.",
  signed_out: "Sign in to the shop in this browser, and open this link again.",
  bad_link: "This link names no product of a sale.",
};

const chinese: typeof english = {
  guest: "请先登录再购买抢购商品：",
  overdue: "抢购商品的付款时间已过：",
  not_reserved: "您没有预留该抢购商品，或预留已过期：",
  wrong_quantity: "请将抢购商品的数量改为您预留的数量：",
  already_claimed: "您预留的抢购商品已用于另一个订单：",
  unavailable: "抢购商品暂时无法下单，未产生扣款，请稍后再试：",
  held: "此订单已付款但没有预留。请退款，或取消勾选“flashgate：应退款”。",
  unchecked: "无法连接 flashgate 来核对此订单的预留，请稍后再试。",
  signed_out: "请在此浏览器中登录商店，然后重新打开此链接。",
  bad_link: "此链接没有指向抢购商品。",
};

export function addMessages(i18n: I18nService): void {
  for (const [language, texts] of [["en", english], ["zh", chinese], ["zh_Hans", chinese]] as const) {
    i18n.addTranslation(language, {message: {flashgate: texts}});
  }
}

export function messageKey(name: keyof typeof english): string {
  return `message.flashgate.${name}`;
}

/** A failure that is not `expected` is the operator's to mend. */
export function wording(reason: string): {message: string; expected: boolean} {
  const expected = Object.hasOwn(english, reason);
  return {message: messageKey(expected ? reason as keyof typeof english : "unavailable"), expected};
}
