import {Injectable} from "@nestjs/common";
import {ConfigService, ID} from "@vendure/core";

/** Ids as the Shop API shows them, which a shop's strategy may make differ from the database's. */
@Injectable()
export class PublicIds {
  constructor(private readonly config: ConfigService) {}

  encode(id: ID): string {
    return String(this.strategy.encodeId(id));
  }

  /** Returns nothing for a text that the database would refuse as an id. */
  decode(text: string): ID | undefined {
    const id = this.strategy.decodeId(text) as ID;
    const shape = this.strategy.primaryKeyType === "uuid" ? /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i : /^\d{1,9}$/;
    return shape.test(String(id)) && this.encode(id) === text ? id : undefined;
  }

  private get strategy() {
    return this.config.entityOptions.entityIdStrategy ?? this.config.entityIdStrategy;
  }
}
