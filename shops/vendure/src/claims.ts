import {randomUUID} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {DeepPartial, RequestContext, TransactionalConnection, VendureEntity} from "@vendure/core";
import {Column, Entity, Index, LessThanOrEqual} from "typeorm";

import type {Reservation} from "./checkout-api";

/** What flashgate has made of an order's payment. `refused` means that no reservation covers it. */
export type Payment = "unreported" | "reported" | "refused";

/** The shop's record that an order has, or may have, reservations. It outlives a deleted order. */
@Entity()
@Index(["reference", "sale"], {unique: true})
export class FlashgateClaim extends VendureEntity {
  constructor(input?: DeepPartial<FlashgateClaim>) {
    super(input);
  }

  /** The order's code. */
  @Column()
  reference!: string;

  /** Empty, but in the rows of the plugin's first version, which made one for each sale of an order. */
  @Column({length: 64})
  sale!: string;

  /** What the order's lines are claimed by. */
  @Column("simple-json")
  skus!: string[];

  /** The sales whose reservations cover `skus`. Null until flashgate has said so, and whenever that is in doubt. */
  @Column("simple-json", {nullable: true})
  sales!: string[] | null;

  /** The household's marks with which the claim last passed. Null in a claim from before there were any. */
  @Column("simple-json", {nullable: true})
  marks!: string[] | null;

  /** The time to pay counts from here. */
  @Column({type: Date})
  since!: Date;

  /** When the order is next looked at. Null while flashgate is owed nothing. */
  @Index()
  @Column({type: Date, nullable: true})
  dueAt!: Date | null;

  @Column("varchar", {length: 16})
  payment!: Payment;

  /** Changes whenever the order may have changed. */
  @Column({length: 36})
  revision!: string;
}

export function newClaim(reference: string): FlashgateClaim {
  return new FlashgateClaim({reference, sale: "", sales: null, marks: null, skus: [], since: new Date(), dueAt: null, payment: "unreported"});
}

function salesOf(reservations: Reservation[]): string[] {
  return [...new Set(reservations.map(({sale_id: sale}) => sale))];
}

/** The stored claims, which are also the queue of what flashgate must be told. */
@Injectable()
export class Claims {
  constructor(private readonly connection: TransactionalConnection) {}

  async of(ctx: RequestContext, reference: string): Promise<FlashgateClaim | undefined> {
    const rows = await this.table(ctx).find({where: {reference}, order: {id: "ASC"}});
    return rows.length > 1 ? this.merge(ctx, rows) : rows[0];
  }

  /** Makes one row of an order's rows for each sale. If it is cut short, the next call gives the same result. */
  private async merge(ctx: RequestContext, rows: FlashgateClaim[]): Promise<FlashgateClaim> {
    const [claim, ...others] = rows;
    claim.skus = [...new Set(rows.flatMap(({skus}) => skus))];
    claim.since = new Date(Math.min(...rows.filter(({skus}) => skus.length > 0).map(({since}) => since.getTime()), Date.now()));
    claim.payment = (["unreported", "reported"] as const).find((state) => rows.some(({payment}) => payment === state)) ?? "refused";
    claim.dueAt = new Date();
    await this.put(ctx, claim);
    await this.table(ctx).remove(others);
    return claim;
  }

  async put(ctx: RequestContext, claim: FlashgateClaim): Promise<void> {
    claim.revision = randomUUID();
    await this.table(ctx).save(claim);
  }

  async wake(ctx: RequestContext, reference: string): Promise<void> {
    await this.table(ctx).update({reference}, {dueAt: new Date(), revision: randomUUID()});
  }

  /** Does nothing if the claim has a newer revision, so that a change of the order is never slept through. */
  async schedule(ctx: RequestContext, {id, revision}: FlashgateClaim, dueAt: Date | null): Promise<void> {
    await this.table(ctx).update({id, revision}, {dueAt});
  }

  async record(ctx: RequestContext, {id}: FlashgateClaim, payment: Payment): Promise<void> {
    await this.table(ctx).update({id}, {payment});
  }

  async recordSales(ctx: RequestContext, claim: FlashgateClaim, reservations: Reservation[]): Promise<void> {
    await this.table(ctx).update({id: claim.id}, {sales: salesOf(reservations)});
  }

  /** The SKUs are written with their sales, since another request may have stored others meanwhile. */
  async recordPassed(ctx: RequestContext, {id, skus, marks, since}: FlashgateClaim, reservations: Reservation[]): Promise<void> {
    await this.table(ctx).update({id}, {skus, marks, since, sales: salesOf(reservations), revision: randomUUID()});
  }

  /** Makes an unpaid order claim again before it is paid. */
  async doubt(ctx: RequestContext, reference: string): Promise<void> {
    await this.table(ctx).update({reference, payment: "unreported"}, {sales: null});
  }

  /** The claim that has been due for longest. */
  async nextDue(ctx: RequestContext): Promise<FlashgateClaim | undefined> {
    const due = await this.table(ctx).findOne({where: {dueAt: LessThanOrEqual(new Date())}, order: {dueAt: "ASC"}});
    return due ? this.of(ctx, due.reference) : undefined;
  }

  private table(ctx: RequestContext) {
    return this.connection.getRepository(ctx, FlashgateClaim);
  }
}
