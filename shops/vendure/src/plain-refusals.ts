import {CallHandler, ExecutionContext, Injectable, NestInterceptor} from "@nestjs/common";
import type {OrderInterceptorError} from "@vendure/core";
import {concatMap, Observable} from "rxjs";

/** Storefronts show an error's `message`, where Vendure would not say why an item was kept out of the cart. */
@Injectable()
export class PlainRefusals implements NestInterceptor {
  intercept(_context: ExecutionContext, next: CallHandler): Observable<unknown> {
    // Vendure's own interceptors may pass a promise on.
    return next.handle().pipe(concatMap(async (pending: Promise<Partial<OrderInterceptorError> | undefined>) => {
      const result = await pending;
      // Vendure assigns its general text after this, which the setter ignores.
      if (result?.__typename === "OrderInterceptorError") Object.defineProperty(result, "message", {get: () => result.interceptorError, set: () => undefined});
      return result;
    }));
  }
}
