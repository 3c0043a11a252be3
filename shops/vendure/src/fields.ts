import {CustomerGroup, CustomFieldConfig, Permission} from "@vendure/core";

import {Texts, textsIn, TRANSLATED} from "./languages";
import {readCode} from "./options";

declare module "@vendure/core/dist/entity/custom-entity-fields" {
  interface CustomGlobalSettingsFields {
    flashgateConnectionCode?: string | null;
    flashgateConnection?: string | null;
    flashgateHouseholdKey?: string | null;
  }
  interface CustomCustomerFields {
    flashgateLanguage?: string | null;
    flashgateOrigin?: string | null;
  }
  interface CustomShippingMethodFields {
    flashgatePickup?: boolean | null;
  }
  interface CustomProductFields {
    flashgateStatus?: string | null;
    flashgateStartsAt?: Date | null;
    flashgateEndsAt?: Date | null;
    flashgateEntriesOpenAt?: Date | null;
    flashgatePerBuyer?: number | null;
    flashgatePerHousehold?: number | null;
    flashgateNewLast?: boolean | null;
    flashgateRegularOrders?: number | null;
    flashgateRegularChances?: number | null;
    flashgateMembers?: string | null;
    flashgateMemberGroups?: CustomerGroup[];
    flashgateMessage?: string | null;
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

/** English comes first, since Vendure takes the first for a language that it does not find. */
function inEachLanguage(name: keyof Texts["fields"]) {
  return TRANSLATED.map((languageCode) => ({languageCode, value: textsIn(languageCode).fields[name]}));
}

export const settingsFields: CustomFieldConfig[] = [{
  name: "flashgateConnectionCode", type: "text", public: false, requiresPermission: Permission.SuperAdmin,
  ui: {component: "password-form-input"},
  label: inEachLanguage("code"),
  description: inEachLanguage("code_help"),
  validate: (code: string | null) => !code?.trim() || readCode(code) ? undefined : inEachLanguage("code_wrong"),
}, {
  name: "flashgateConnection", type: "text", public: false, readonly: true, requiresPermission: Permission.SuperAdmin,
  ui: {component: "textarea-form-input"},
  label: inEachLanguage("connection"),
}, {
  name: "flashgateHouseholdKey", type: "string", length: 64, internal: true,
}];

/** For a raffle's emails: the language in which the customer last used the shop, and the origin at which the customer has flashgate's cookie. */
export const customerFields: CustomFieldConfig[] = [
  {name: "flashgateLanguage", type: "string", length: 16, internal: true},
  {name: "flashgateOrigin", type: "string", length: 255, internal: true},
];

export const shippingMethodFields: CustomFieldConfig[] = [{
  name: "flashgatePickup", type: "boolean", public: false,
  label: inEachLanguage("pickup"),
  description: inEachLanguage("pickup_help"),
}];

export const productFields: CustomFieldConfig[] = [{
  name: "flashgateStatus", type: "text", public: false, readonly: true, ui: {tab, component: "textarea-form-input"},
  label: inEachLanguage("status"),
  description: inEachLanguage("status_help"),
}, {
  name: "flashgateStartsAt", type: "datetime", public: false, ui: {tab},
  label: inEachLanguage("start"),
  description: inEachLanguage("start_help"),
}, {
  name: "flashgateEndsAt", type: "datetime", public: false, ui: {tab},
  label: inEachLanguage("end"),
}, {
  name: "flashgateEntriesOpenAt", type: "datetime", public: false, ui: {tab},
  label: inEachLanguage("entries_open"),
  description: inEachLanguage("entries_open_help"),
}, {
  name: "flashgatePerBuyer", type: "int", min: 1, max: 1_000_000, public: false, ui: {tab},
  label: inEachLanguage("per_buyer"),
  description: inEachLanguage("per_buyer_help"),
}, {
  name: "flashgatePerHousehold", type: "int", min: 1, max: 1000, public: false, ui: {tab},
  label: inEachLanguage("per_household"),
  description: inEachLanguage("per_household_help"),
}, {
  name: "flashgateWinnersPerMinute", type: "int", min: 1, max: 100_000, public: false, ui: {tab},
  label: inEachLanguage("pace"),
  description: inEachLanguage("pace_help"),
}, {
  name: "flashgateNewLast", type: "boolean", defaultValue: true, public: false, ui: {tab},
  label: inEachLanguage("new_last"),
  description: inEachLanguage("new_last_help"),
}, {
  name: "flashgateRegularOrders", type: "int", min: 1, max: 1_000_000, public: false, ui: {tab},
  label: inEachLanguage("regular_orders"),
  description: inEachLanguage("regular_orders_help"),
}, {
  name: "flashgateRegularChances", type: "int", min: 2, max: 100, public: false, ui: {tab},
  label: inEachLanguage("regular_chances"),
  description: inEachLanguage("regular_chances_help"),
}, {
  name: "flashgateMembers", type: "string", length: 16, nullable: true, public: false, ui: {tab},
  label: inEachLanguage("members"),
  options: [
    {value: "first", label: inEachLanguage("members_first")},
    {value: "only", label: inEachLanguage("members_only")},
  ],
}, {
  name: "flashgateMemberGroups", type: "relation", entity: CustomerGroup, list: true, public: false, ui: {tab},
  label: inEachLanguage("member_groups"),
}, {
  name: "flashgateMessage", type: "string", length: 255, public: false, ui: {tab},
  label: inEachLanguage("message"),
  description: inEachLanguage("message_help"),
}, {
  name: "flashgateAction", type: "string", length: 16, nullable: true, public: false, ui: {tab},
  label: inEachLanguage("action"),
  options: [
    {value: "end", label: inEachLanguage("action_end")},
    {value: "ordinary", label: inEachLanguage("action_ordinary")},
  ],
}, {
  // This and the next are public, so that a storefront can show the widget in place of its add-to-cart button.
  name: "flashgateDrop", type: "string", length: 64, readonly: true, ui: {tab},
  label: inEachLanguage("drop"),
  description: inEachLanguage("drop_help"),
}, {
  name: "flashgateSale", type: "string", length: 64, pattern: "^\\s*[A-Za-z0-9_-]{0,64}\\s*$", ui: {tab},
  label: inEachLanguage("sale"),
  description: inEachLanguage("sale_help"),
}];

export const variantFields: CustomFieldConfig[] = [{
  name: "flashgateUnits", type: "int", min: 0, max: MOST_UNITS, public: false, ui: {tab},
  label: inEachLanguage("units"),
  description: inEachLanguage("units_help"),
}];

/** Not public, since a customer can write an order's public fields. */
export const orderFields: CustomFieldConfig[] = [{
  name: "flashgateRefundDue", type: "boolean", public: false,
  label: inEachLanguage("refund_due"),
  description: inEachLanguage("refund_due_help"),
}];
