import {randomUUID} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {DeepPartial, EntityId, ID, LanguageCode, RequestContext, TransactionalConnection, VendureEntity} from "@vendure/core";
import {Column, Entity, Index, LessThanOrEqual, Not} from "typeorm";

import type {Choices} from "./choices";

/** A drop as its owner has scheduled it. The product's fields are only the form, which a stale page may send again. */
@Entity()
export class FlashgateDrop extends VendureEntity {
  constructor(input?: DeepPartial<FlashgateDrop>) {
    super(input);
  }

  /** The id of flashgate's sale. */
  @Column({length: 64, unique: true})
  sale!: string;

  @Index()
  @EntityId()
  productId!: ID;

  /** Whose prices and stock the drop has. */
  @EntityId()
  channelId!: ID;

  @Column("varchar", {length: 16})
  languageCode!: LanguageCode;

  @Column({type: Date})
  startsAt!: Date;

  @Column({type: Date})
  endsAt!: Date;

  @Column()
  perBuyer!: number;

  /** Null in a drop from before there were any, which goes on without them. */
  @Column("simple-json", {nullable: true})
  choices!: Choices | null;

  /** Vendure can make an asset's address only within a request, so it is kept from the product's last save. */
  @Column("text", {nullable: true})
  image!: string | null;

  /** A digest of the terms that flashgate last accepted. */
  @Column("varchar", {length: 64, nullable: true})
  declared!: string | null;

  /** When the drop is next looked at. Null once it no longer changes. */
  @Index()
  @Column({type: Date, nullable: true})
  dueAt!: Date | null;

  /** Changes whenever the owner may have changed something. */
  @Column({length: 36})
  revision!: string;
}

/** The stored drops, which are also the queue of what flashgate must be told. */
@Injectable()
export class Drops {
  constructor(private readonly connection: TransactionalConnection) {}

  find(ctx: RequestContext, sale: string): Promise<FlashgateDrop | null> {
    return this.table(ctx).findOneBy({sale});
  }

  of(ctx: RequestContext, productId: ID): Promise<FlashgateDrop[]> {
    return this.table(ctx).findBy({productId});
  }

  /** The product's earlier drops. Each is kept while its winners can still pay. */
  before(ctx: RequestContext, {id, productId}: FlashgateDrop): Promise<FlashgateDrop[]> {
    return this.table(ctx).findBy({productId, id: Not(id)});
  }

  async put(ctx: RequestContext, drop: FlashgateDrop): Promise<void> {
    await this.table(ctx).save(Object.assign(drop, {dueAt: new Date(), revision: randomUUID()}));
  }

  async wake(ctx: RequestContext, productId: ID): Promise<void> {
    await this.table(ctx).update({productId}, {dueAt: new Date(), revision: randomUUID()});
  }

  /** Does nothing, and returns false, if the owner has changed the drop since it was read. */
  async amend(ctx: RequestContext, {id, revision}: FlashgateDrop, change: Partial<Pick<FlashgateDrop, "dueAt" | "startsAt" | "endsAt" | "perBuyer">>): Promise<boolean> {
    return Boolean((await this.table(ctx).update({id, revision}, change)).affected);
  }

  async recordDeclared(ctx: RequestContext, {id}: FlashgateDrop, declared: string | null): Promise<void> {
    await this.table(ctx).update({id}, {declared});
  }

  async remove(ctx: RequestContext, {id}: FlashgateDrop): Promise<void> {
    await this.table(ctx).delete({id});
  }

  /** The drop that has been due for longest. */
  nextDue(ctx: RequestContext): Promise<FlashgateDrop | null> {
    return this.table(ctx).findOne({where: {dueAt: LessThanOrEqual(new Date())}, order: {dueAt: "ASC"}});
  }

  private table(ctx: RequestContext) {
    return this.connection.getRepository(ctx, FlashgateDrop);
  }
}
