import {Texts, textsIn} from "./languages";

export type OwnerMessage = keyof Texts["owner"];

export function tell(language: string, name: OwnerMessage, values: Record<string, string | number> = {}): string {
  return fill(textsIn(language).owner[name], values);
}

export function fill(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (_, key: string) => String(values[key]));
}
