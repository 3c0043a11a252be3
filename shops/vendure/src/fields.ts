import {CustomFieldConfig, LanguageCode, Permission} from "@vendure/core";

import {readCode} from "./options";

declare module "@vendure/core/dist/entity/custom-entity-fields" {
  interface CustomGlobalSettingsFields {
    flashgateConnectionCode?: string | null;
    flashgateConnection?: string | null;
  }
  interface CustomProductFields {
    flashgateStatus?: string | null;
    flashgateStartsAt?: Date | null;
    flashgateEndsAt?: Date | null;
    flashgatePerBuyer?: number | null;
    flashgateWinnersPerMinute?: number | null;
    flashgateAction?: string | null;
    flashgateDrop?: string | null;
    flashgateSale?: string | null;
  }
  interface CustomProductVariantFields {
    flashgateUnits?: number | null;
  }
  interface CustomOrderFields {
    flashgateRefundDue?: boolean | null;
  }
}

export const MOST_UNITS = 100_000_000;

const tab = "Drop";

function inBoth(english: string, chinese: string) {
  return [{languageCode: LanguageCode.en, value: english}, {languageCode: LanguageCode.zh_Hans, value: chinese}];
}

export const settingsFields: CustomFieldConfig[] = [{
  name: "flashgateConnectionCode", type: "text", public: false, requiresPermission: Permission.SuperAdmin,
  ui: {component: "password-form-input"},
  label: inBoth("flashgate: connection code", "flashgate：连接码"),
  description: inBoth("The line that flashgate init printed.", "flashgate init 输出的那一行。"),
  validate: (code: string | null) => !code?.trim() || readCode(code) ? undefined : inBoth(
    "This is no connection code. Paste the whole line that flashgate init printed, from fg1. on.",
    "这不是连接码。请粘贴 flashgate init 输出的整行，从 fg1. 开始。",
  ),
}, {
  name: "flashgateConnection", type: "text", public: false, readonly: true, requiresPermission: Permission.SuperAdmin,
  ui: {component: "textarea-form-input"},
  label: inBoth("flashgate: connection", "flashgate：连接状态"),
}];

export const productFields: CustomFieldConfig[] = [{
  name: "flashgateStatus", type: "text", public: false, readonly: true, ui: {tab, component: "textarea-form-input"},
  label: inBoth("Drop: state", "抢购状态"),
  description: inBoth("Reload the page for the latest figures.", "刷新页面可查看最新数据。"),
}, {
  name: "flashgateStartsAt", type: "datetime", public: false, ui: {tab},
  label: inBoth("Drop: start", "抢购开始时间"),
  description: inBoth("The time of the draw. Once you save it, only winners can buy this product.", "抽签时间。保存后，只有抢到的顾客才能购买此商品。"),
}, {
  name: "flashgateEndsAt", type: "datetime", public: false, ui: {tab},
  label: inBoth("Drop: end", "抢购结束时间"),
}, {
  name: "flashgatePerBuyer", type: "int", min: 1, max: 1_000_000, public: false, ui: {tab},
  label: inBoth("Units for each buyer", "每人限购"),
  description: inBoth("Across all variants. Empty means 1.", "所有规格合计。留空为 1。"),
}, {
  name: "flashgateWinnersPerMinute", type: "int", min: 1, max: 100_000, public: false, ui: {tab},
  label: inBoth("Winners a minute", "每分钟放行人数"),
  description: inBoth("How fast winners are sent to the checkout. Empty means 60.", "抢到的顾客进入结账的速度。留空为 60。"),
}, {
  name: "flashgateAction", type: "string", length: 16, nullable: true, public: false, ui: {tab},
  label: inBoth("On saving", "保存时"),
  options: [
    {value: "end", label: inBoth("End the drop now", "立即结束抢购")},
    {value: "ordinary", label: inBoth("Put back on ordinary sale", "恢复普通销售")},
  ],
}, {
  // This and the next are public, so that a storefront can show the widget in place of its add-to-cart button.
  name: "flashgateDrop", type: "string", length: 64, readonly: true, ui: {tab},
  label: inBoth("The drop's id", "抢购的 id"),
  description: inBoth("While it has one, only winners can buy this product.", "有 id 期间，只有抢到的顾客才能购买此商品。"),
}, {
  name: "flashgateSale", type: "string", length: 64, pattern: "^\\s*[A-Za-z0-9_-]{0,64}\\s*$", ui: {tab},
  label: inBoth("Sale in flashgate's file", "flashgate 配置文件中的抢购"),
  description: inBoth("Leave this empty, unless the product belongs to a sale in that file.", "除非此商品属于该文件中的抢购，否则请留空。"),
}];

export const variantFields: CustomFieldConfig[] = [{
  name: "flashgateUnits", type: "int", min: 0, max: MOST_UNITS, public: false, ui: {tab},
  label: inBoth("Units in a drop", "抢购数量"),
  description: inBoth("Empty means all that are in stock.", "留空为全部库存。"),
}];

/** Not public, since a customer can write an order's public fields. */
export const orderFields: CustomFieldConfig[] = [{
  name: "flashgateRefundDue", type: "boolean", public: false,
  label: inBoth("flashgate: refund due", "flashgate：应退款"),
  description: inBoth("Paid without a reservation. The order cannot be fulfilled while this is set.", "已付款但没有预留。勾选期间订单无法发货。"),
}];
