// An entry point of its own, so that a shop without raffles needs no email plugin.
import {
  EmailEventListener, EmailPluginDevModeOptions, EmailPluginOptions, FileBasedTemplateLoader, TemplateLoader,
} from "@vendure/email-plugin";

import {textsIn} from "./languages";
import {noteRaffleHandlers} from "./options";
import {fill} from "./owner-messages";
import {FlashgateRaffleEvent} from "./raffle-event";

const WON = "flashgate-raffle-won";
const LOST = "flashgate-raffle-lost";

/** Between the shop's own header and footer. */
const TEMPLATE = `{{> header title=subject }}
<mj-section>
  <mj-column>
    {{#each paragraphs}}<mj-text>{{ this }}</mj-text>{{/each}}
    {{#if payUrl}}<mj-button href="{{ payUrl }}">{{ payLabel }}</mj-button>{{/if}}
  </mj-column>
</mj-section>
{{> footer }}`;

/** Adds a raffle's two emails to the options of `EmailPlugin.init`. A template of the shop's own takes the place of the plugin's. */
export function withRaffleEmails<Options extends EmailPluginOptions | EmailPluginDevModeOptions>(options: Options): Options {
  const own = options.templateLoader ?? (options.templatePath ? new FileBasedTemplateLoader(options.templatePath) : undefined);
  if (!own) throw new Error("withRaffleEmails: the options need a templateLoader.");
  const templateLoader: TemplateLoader = {
    loadPartials: own.loadPartials?.bind(own),
    loadTemplate: (injector, ctx, input) => own.loadTemplate(injector, ctx, input).catch((error: Error) => {
      if (input.type === WON || input.type === LOST) return TEMPLATE;
      throw error;
    }),
  };
  noteRaffleHandlers();
  return {...options, templateLoader, handlers: [...options.handlers, handler(WON), handler(LOST)]};
}

function handler(type: typeof WON | typeof LOST) {
  return new EmailEventListener(type).on(FlashgateRaffleEvent)
    .filter(({win}) => Boolean(win) === (type === WON))
    .setRecipient(({customer}) => customer.emailAddress)
    .setFrom("{{ fromAddress }}")
    .setSubject("{{{ subject }}}") // a subject is a template too, and a product's name must stay text
    .setTemplateVars(variablesOf);
}

function variablesOf({ctx: {languageCode}, customer: {firstName, lastName}, product, quantity, win}: FlashgateRaffleEvent) {
  const texts = textsIn(languageCode).emails;
  const payBy = win?.payBy.toLocaleString(languageCode.replace("_", "-"), {
    year: "numeric", month: "long", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
  const [subject, ...paragraphs] = (win ? [texts.won_subject, texts.won, texts.pay_by, texts.any_device] : [texts.lost_subject, texts.lost])
    .map((text) => fill(text, {product, quantity, time: payBy ?? ""}));
  return {subject, paragraphs, payLabel: texts.pay, payUrl: win?.payUrl, payBy, product, quantity, languageCode, firstName, lastName};
}
