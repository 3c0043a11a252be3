import {Injectable} from "@nestjs/common";
import {DeepPartial, EntityId, ID, RequestContext, TransactionalConnection, VendureEntity} from "@vendure/core";
import {Column, Entity, In, Index, LessThanOrEqual} from "typeorm";

import {FlashgateDrop} from "./drops";
import {originOf} from "./links";

/** How far a raffle's events have been read. It outlives its drop, whose losses come only after the end. */
@Entity()
export class FlashgateRaffle extends VendureEntity {
  constructor(input?: DeepPartial<FlashgateRaffle>) {
    super(input);
  }

  @Column({length: 64, unique: true})
  sale!: string;

  @EntityId()
  productId!: ID;

  @EntityId()
  channelId!: ID;

  /** Where staff reached the API, for a link in an email if nothing better is known. */
  @Column("text")
  origin!: string;

  @Column({type: Date})
  endsAt!: Date;

  /** flashgate's cursor. */
  @Column({length: 64})
  readTo!: string;

  /** When its events are next read. Null once it is done. */
  @Index()
  @Column({type: Date, nullable: true})
  dueAt!: Date | null;
}

/** An event of which the entrant has been told. It is kept until its raffle is done, since flashgate can tell of it again. */
@Entity()
@Index(["sale", "event"], {unique: true})
export class FlashgateRaffleNotice extends VendureEntity {
  constructor(input?: DeepPartial<FlashgateRaffleNotice>) {
    super(input);
  }

  @Column({length: 64})
  sale!: string;

  @Column()
  event!: string;
}

/** The stored raffles, which are also the queue of what must be read from flashgate. */
@Injectable()
export class Raffles {
  constructor(private readonly connection: TransactionalConnection) {}

  /** Has a drop's events read from its first entry on, if it is a raffle. A raffle keeps its cursor. */
  async follow(ctx: RequestContext, {sale, productId, channelId, endsAt, choices}: FlashgateDrop): Promise<void> {
    const dueAt = choices?.entriesOpenAt ? new Date(choices.entriesOpenAt) : null;
    if (await this.table(ctx).existsBy({sale})) {
      await this.table(ctx).update({sale}, {endsAt, dueAt});
    } else if (dueAt) {
      await this.table(ctx).save(new FlashgateRaffle({sale, productId, channelId, endsAt, dueAt, readTo: "0", origin: ctx.req ? originOf(ctx.req) : ""}));
    }
  }

  /** The longest due first. */
  due(ctx: RequestContext, most: number): Promise<FlashgateRaffle[]> {
    return this.table(ctx).find({where: {dueAt: LessThanOrEqual(new Date())}, order: {dueAt: "ASC"}, take: most});
  }

  async note(ctx: RequestContext, {id}: FlashgateRaffle, readTo: string, dueAt: Date): Promise<void> {
    await this.table(ctx).update({id}, {readTo, dueAt});
  }

  async finish(ctx: RequestContext, {id, sale}: FlashgateRaffle, readTo: string): Promise<void> {
    await this.table(ctx).update({id}, {readTo, dueAt: null});
    await this.notices(ctx).delete({sale});
  }

  /** Returns those of the events that have been told. */
  async told(ctx: RequestContext, {sale}: FlashgateRaffle, events: string[]): Promise<Set<string>> {
    return new Set(events.length > 0 ? (await this.notices(ctx).findBy({sale, event: In(events)})).map(({event}) => event) : []);
  }

  async recordTold(ctx: RequestContext, {sale}: FlashgateRaffle, event: string): Promise<void> {
    await this.notices(ctx).insert({sale, event});
  }

  private table(ctx: RequestContext) {
    return this.connection.getRepository(ctx, FlashgateRaffle);
  }

  private notices(ctx: RequestContext) {
    return this.connection.getRepository(ctx, FlashgateRaffleNotice);
  }
}
