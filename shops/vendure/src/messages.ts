import {I18nService} from "@vendure/core";

const english = {
  guest: "Sign in to buy the sale's product: {link}",
  overdue: "The time to pay for the sale's product has run out: {link}",
  not_reserved: "You have no reservation of the sale's product, or it has run out: {link}",
  wrong_quantity: "Change the quantity of the sale's product to the one that you reserved: {link}",
  already_claimed: "Your reservation of the sale's product is already used by another order: {link}",
  unavailable: "The sale's product cannot be ordered just now. Nothing was charged. Please try again shortly: {link}",
  held: "This order was paid without a reservation. Refund it, or clear its field \"flashgate: refund due\".",
  unchecked: "flashgate cannot be reached to check this order's reservation. Try again shortly.",
  signed_out: "Sign in to the shop in this browser, and open this link again.",
  bad_link: "This link names no product of a sale.",
  translated: "{text}",
};

const chinese: typeof english = {
  guest: "请先登录再购买抢购商品：{link}",
  overdue: "抢购商品的付款时间已过：{link}",
  not_reserved: "您没有预留该抢购商品，或预留已过期：{link}",
  wrong_quantity: "请将抢购商品的数量改为您预留的数量：{link}",
  already_claimed: "您预留的抢购商品已用于另一个订单：{link}",
  unavailable: "抢购商品暂时无法下单，未产生扣款，请稍后再试：{link}",
  held: "此订单已付款但没有预留。请退款，或取消勾选“flashgate：应退款”。",
  unchecked: "无法连接 flashgate 来核对此订单的预留，请稍后再试。",
  signed_out: "请在此浏览器中登录商店，然后重新打开此链接。",
  bad_link: "此链接没有指向抢购商品。",
  translated: "{text}",
};

export function addMessages(i18n: I18nService): void {
  for (const [language, texts] of [["en", english], ["zh", chinese], ["zh_Hans", chinese]] as const) {
    // Storefronts show an error's message, which would not say why an item was refused.
    i18n.addTranslation(language, {message: {flashgate: texts}, errorResult: {ORDER_INTERCEPTOR_ERROR: "{interceptorError}"}});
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
