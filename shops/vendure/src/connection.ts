import {Injectable} from "@nestjs/common";
import {GlobalSettingsService, RequestContext} from "@vendure/core";

import {Credentials, readCode, Settings} from "./options";

/** Finds the connection in force. It is read for each request, so that a pasted code counts in every process at once. */
@Injectable()
export class Connection {
  constructor(private readonly globalSettings: GlobalSettingsService, private readonly settings: Settings) {}

  async credentials(ctx: RequestContext): Promise<Credentials | undefined> {
    const {customFields} = await this.globalSettings.getSettings(ctx);
    return readCode(customFields.flashgateConnectionCode ?? "") ?? this.settings.credentials;
  }
}
