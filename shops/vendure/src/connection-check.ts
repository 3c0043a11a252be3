import {Injectable} from "@nestjs/common";
import {
  EventBus, GlobalSettings, GlobalSettingsEvent, GlobalSettingsService, Logger, RequestContext, TransactionalConnection,
} from "@vendure/core";

import {Api} from "./api";
import {Connection} from "./connection";
import {tell} from "./owner-messages";

/** Tells the owner, beside the connection code, whether flashgate accepts it. */
@Injectable()
export class ConnectionCheck {
  constructor(
    private readonly events: EventBus,
    private readonly database: TransactionalConnection,
    private readonly globalSettings: GlobalSettingsService,
    private readonly connection: Connection,
    private readonly api: Api,
  ) {}

  attach(): void {
    this.events.registerBlockingEventHandler({
      id: "flashgate-connection",
      event: GlobalSettingsEvent,
      // The entity is the request's own settings. It has the new code already, and is saved after this.
      handler: async ({ctx, entity}) => {
        entity.customFields.flashgateConnection = (await this.verdict(ctx)).text;
      },
    });
  }

  /** Logs and stores the verdict, if it is news. */
  async refresh(ctx: RequestContext, alwaysLog = false): Promise<void> {
    const {id, customFields} = await this.globalSettings.getSettings(ctx);
    const {text, sound} = await this.verdict(ctx);
    const changed = text !== customFields.flashgateConnection;
    if (changed) await this.database.getRepository(ctx, GlobalSettings).update({id}, {customFields: {flashgateConnection: text}});
    if (changed || alwaysLog) Logger[sound ? "info" : "warn"](text, "flashgate");
  }

  private async verdict(ctx: RequestContext): Promise<{text: string; sound: boolean}> {
    const language = ctx.channel.defaultLanguageCode;
    if (!await this.connection.credentials(ctx)) return {text: tell(language, "no_code"), sound: false};
    try {
      const role = await this.api.ping(ctx);
      return {text: tell(language, `connected_${role}`), sound: role !== "admin"};
    } catch (error) {
      return {text: tell(language, "not_connected", {cause: (error as Error).message}), sound: false};
    }
  }
}
