openapi: 3.0.3
info:
  title: flashgate
  version: "1"
  description: >-
    The API of sales and rooms on the gateway (paths under the default path_prefix, /_flash) and the admin API on the admin
    listener. Ids and money are strings, and times are RFC 3339. Later releases may add fields to replies.
servers:
  - {url: "http://127.0.0.1:8080", description: "The gateway, for paths under /_flash"}
  - {url: "http://127.0.0.1:9090", description: "The admin listener, for all other paths"}
tags:
  - {name: sale, description: For buyers. They are identified as the file's buyer section says.}
  - {name: room, description: "For visitors who wait. A request to the shop that needs a pass and has none gets the reply InLine."}
  - {name: proxy, description: "For the shop's own proxy, when flashgate stands beside it."}
  - {name: admin, description: For operators and the shop's own servers.}

paths:
  /_flash/sales:
    get:
      tags: [sale]
      operationId: listSales
      summary: List the sales, by start, but for those that are not listed
      parameters:
        - {name: date, in: query, description: "Only sales whose window touches this day, in the file's timezone.", schema: {type: string, format: date}}
      responses:
        "200":
          description: The sales.
          content:
            application/json:
              schema:
                type: object
                required: [sales]
                properties:
                  sales: {type: array, items: {$ref: "#/components/schemas/Sale"}}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [sale]
      operationId: showSale
      summary: Show a sale, at most a second old
      responses:
        "200": {description: The sale., content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/me:
    get:
      tags: [sale]
      operationId: showBuyer
      summary: Tell who the visitor is
      responses:
        "200":
          description: The buyer.
          content:
            application/json:
              schema: {type: object, required: [buyer_id], properties: {buyer_id: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/eligibility:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [sale]
      operationId: showEligibility
      summary: Ask whether the sale's tiers let the buyer take part
      description: It is answered at any time, and tells neither the buyer's tier nor its chances.
      responses:
        "200":
          description: The answer for the identified buyer.
          content:
            application/json:
              schema:
                type: object
                required: [buyer_id, eligible]
                properties:
                  buyer_id: {type: string}
                  eligible: {type: boolean}
                  message: {type: string, description: "The shop's own words for a buyer who is not eligible, if the tier has any."}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/tokens:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [sale]
      operationId: takeToken
      summary: Take a token, while the sale is open
      description: In a sale with a room only a pass gets one, and a buyer who has no place takes one.
      parameters: [{$ref: "#/components/parameters/ticket"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                variant: {type: string, description: Required when the sale has variants.}
                quantity: {type: integer, minimum: 1, maximum: 1000000, description: "Only in a sale with a room: the units that the place wants."}
                join: {type: boolean, default: true, description: "Only in a sale with a room. With false no place is taken, and a buyer without a pass gets no_place."}
      responses:
        "201":
          description: The token. It reserves nothing. In a sale with a room it lasts as long as the pass.
          headers: {Flash-Ticket: {$ref: "#/components/headers/Ticket"}}
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at, order_url, buyer_id]
                properties:
                  token: {type: string}
                  expires_at: {type: string, format: date-time}
                  order_url: {type: string, description: The path of the order that this token can make.}
                  buyer_id: {type: string, description: Whose token it is.}
        "429": {$ref: "#/components/responses/InLine"}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/orders:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [sale]
      operationId: purchase
      summary: Buy with a token; safe to repeat
      parameters:
        - {name: Flash-Token, in: header, required: true, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                quantity: {type: integer, minimum: 1, maximum: 1000000, default: 1}
      responses:
        "202":
          description: The order was made.
          headers: {Location: {required: true, schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "200":
          description: The token had made this order before.
          headers: {Location: {required: true, schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      tags: [sale]
      operationId: listOwnOrders
      summary: List the identified buyer's newest 100 orders, oldest first
      responses:
        "200":
          description: The orders.
          content:
            application/json:
              schema:
                type: object
                required: [orders, buyer_id]
                properties:
                  orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  buyer_id: {type: string, description: Whose orders they are.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/orders/{order}:
    parameters: [{$ref: "#/components/parameters/sale"}, {$ref: "#/components/parameters/order"}]
    get:
      tags: [sale]
      operationId: showOrder
      summary: Show an order to whoever knows its id
      responses:
        "200": {description: The order., content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/entry:
    parameters: [{$ref: "#/components/parameters/sale"}]
    put:
      tags: [sale]
      operationId: enterRaffle
      summary: Make or change the identified buyer's entry in a raffle
      description: It is answered once both stores have the entry. On 503, send it again.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                variant: {oneOf: [{type: string}, {type: number}]}
                quantity: {type: integer, minimum: 1, default: 1}
      responses:
        "200": {description: The entry., content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      tags: [sale]
      operationId: showEntry
      summary: Show the identified buyer's entry
      responses:
        "200": {description: The entry., content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      tags: [sale]
      operationId: withdrawEntry
      summary: Withdraw it before the draw
      responses:
        "204": {description: The buyer has no entry now.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/raffle:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [sale]
      operationId: showDraw
      summary: Show all that decided a raffle, once it is drawn
      responses:
        "200": {description: The draw., content: {application/json: {schema: {$ref: "#/components/schemas/Draw"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/rooms/{id}/place:
    parameters: [{$ref: "#/components/parameters/room"}, {$ref: "#/components/parameters/ticket"}]
    post:
      tags: [room]
      operationId: takePlace
      summary: Take a place, unless the visitor has one; in a sale's room, also change what it wants
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                challenge: {type: string, description: "What the provider's script gave for a solved challenge. Turnstile's action is flashgate_room."}
                variant: {type: string, description: In a sale's room. Required when the sale has variants.}
                quantity: {type: integer, minimum: 1, maximum: 1000000, default: 1, description: In a sale's room.}
      responses: &placeResponses
        "200":
          description: The place.
          headers: {Flash-Ticket: {$ref: "#/components/headers/Ticket"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Place"}}}
        default: {$ref: "#/components/responses/Refusal"}
    get:
      tags: [room]
      operationId: showPlace
      summary: Ask how a place stands, which keeps it present and lets it in; `no_place` once its pass has ended
      parameters:
        - name: wait
          in: query
          description: >-
            Holds the poll until the place's turn comes, for at most this many seconds. More than 20 counts as 20, and anything but a
            whole number gets 400. A poll that was held never collects the pass, and answers `poll_seconds: 0`. A poll is answered
            at once if its place is far from the front, or the gateway already holds 4,096.
          schema: {type: integer, minimum: 0}
      responses: *placeResponses
    delete:
      tags: [room]
      operationId: leavePlace
      summary: Give up the place or the pass
      responses:
        "204": {description: The visitor has no place now.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/sales/{id}/page:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [sale]
      operationId: showPage
      summary: The shopper's page
      responses:
        "200": {description: The page., content: {text/html: {}}}
        "304": {description: The page has not changed.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/page:
    get:
      tags: [sale]
      operationId: showOverviewPage
      summary: The shoppers' overview of the sales
      responses:
        "200": {description: The page., content: {text/html: {}}}
        "304": {description: The page has not changed.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/overview:
    get:
      tags: [sale]
      operationId: showOverviewFigures
      summary: What is left of each sale in the overview's list
      responses:
        "200":
          description: The figures.
          content:
            application/json:
              schema:
                type: object
                required: [version, remaining, paused, now]
                properties:
                  version: {type: string, description: Of the list that they belong to.}
                  remaining: {type: array, description: "In the list's order, and null where it is unknown at present.", items: {type: integer, nullable: true}}
                  paused: {type: array, description: The ids of the sales that are paused., items: {type: string}}
                  now: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/overview/sales:
    get:
      tags: [sale]
      operationId: showOverviewList
      summary: The first 2,000 listed sales that have not ended, by start
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [version, sales]
                properties:
                  version: {type: string}
                  sales:
                    type: array
                    items:
                      type: object
                      required: [id, title, price, currency, starts_at, ends_at]
                      properties:
                        id: {type: string}
                        title: {type: string}
                        image: {type: string}
                        price: {$ref: "#/components/schemas/Money"}
                        from: {type: boolean, description: "The variants have different prices, and price is the lowest that can still be had."}
                        currency: {type: string}
                        starts_at: {type: string, format: date-time}
                        ends_at: {type: string, format: date-time}
        "304": {description: The list has not changed.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/widget.js:
    get:
      tags: [sale]
      operationId: showWidget
      summary: The shopper's page as a script for the shop's own pages
      responses:
        "200": {description: The script., content: {text/javascript: {}}}
        "304": {description: The script has not changed.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/brand/{file}:
    get:
      tags: [sale]
      operationId: showBrandFile
      summary: A logo or a style sheet that page names
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}, description: As flashgate's pages name it. It changes with the content.}
      responses:
        "200": {description: The file., content: {image/*: {}, text/css: {}}}
        "304": {description: The browser has the file.}
        default: {$ref: "#/components/responses/Refusal"}
  /_flash/auth:
    get:
      tags: [proxy]
      operationId: decide
      summary: Decide the request that the headers describe
      description: Only in a file without shop, and only for trusted_proxies. Send the visitor's other headers too.
      parameters:
        - {name: X-Forwarded-Method, in: header, required: true, schema: {type: string}}
        - {name: X-Forwarded-Uri, in: header, required: true, schema: {type: string}}
        - {name: X-Forwarded-Host, in: header, schema: {type: string}}
        - {name: X-Forwarded-Proto, in: header, schema: {type: string}}
        - {name: X-Forwarded-For, in: header, schema: {type: string}}
        - {name: X-Forwarded-Length, in: header, schema: {type: string}}
      responses:
        "204": {description: "The request may pass. The reply has the cookies and limit headers for the visitor, and Cache-Control behind a room."}
        default: {description: "The reply for the visitor: a refusal, a waiting page or a redirect."}

  /healthz:
    get:
      tags: [admin]
      operationId: health
      summary: The process is alive
      responses:
        "200": {description: Alive., content: {text/plain: {}}}
  /readyz:
    get:
      tags: [admin]
      operationId: readiness
      summary: The process wants traffic
      responses:
        "200": {description: Ready., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      tags: [admin]
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
  /api/sales:
    get:
      tags: [admin]
      operationId: adminListSales
      summary: List the sales, by id
      security: &ownerSecurity [{adminToken: []}, {shopToken: []}]
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 100}}
        - {name: counts, in: query, description: "With false, each sale's `orders`, `paid` and `claimed` are left out, which spares reading them all.", schema: {type: boolean, default: true}}
        - {name: archived, in: query, description: "With false, archived sales are left out.", schema: {type: boolean, default: true}}
        - {name: id, in: query, description: Only the sales whose ids start so., schema: {type: string}}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [sales]
                properties:
                  sales: {type: array, items: {$ref: "#/components/schemas/AdminSale"}}
                  next: {type: string, description: The next page's `after`. The last page has none.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/series:
    get:
      tags: [admin]
      operationId: listSeries
      summary: List the repeating sales, by id
      security: *ownerSecurity
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [series]
                properties:
                  series: {type: array, items: {$ref: "#/components/schemas/Series"}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: adminShowSale
      summary: Show a sale
      security: *ownerSecurity
      responses: &saleResponses
        "200": {$ref: "#/components/responses/AdminSale"}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      tags: [admin]
      operationId: declareSale
      summary: Create a sale, or edit it; after the opening only its titles, prices, links, rates and room's keys
      security: *ownerSecurity
      parameters:
        - {name: dry_run, in: query, schema: {type: boolean}, description: Check the terms and store nothing.}
        - {name: If-Match, in: header, schema: {type: string}, description: "Only edit, whole or not at all, and only while the terms have this `tag`."}
        - {name: If-None-Match, in: header, schema: {type: string, enum: ["*"]}, description: "Only create. A taken id gets 409, with a mistake at `id`."}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Terms"}}}
      responses:
        "201":
          description: The new sale, or with repeat the new series.
          content:
            application/json:
              schema:
                anyOf:
                  - {$ref: "#/components/schemas/AdminSale"}
                  - {$ref: "#/components/schemas/Series"}
        "200":
          description: The sale or the series as it now stands. A dry run shows only its terms, with the defaults filled in.
          content:
            application/json:
              schema:
                anyOf:
                  - {$ref: "#/components/schemas/AdminSale"}
                  - {$ref: "#/components/schemas/Series"}
                  - {type: object, required: [terms], additionalProperties: false, properties: {terms: {$ref: "#/components/schemas/Terms"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      tags: [admin]
      operationId: deleteSale
      summary: Delete a sale that is not open and has no order, a rehearsal, or a series with its unopened dates
      security: *ownerSecurity
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/pause:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post: {tags: [admin], operationId: pauseSale, summary: Pause a sale, security: *ownerSecurity, responses: *saleResponses}
  /api/sales/{id}/resume:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post: {tags: [admin], operationId: resumeSale, summary: Resume a sale, security: *ownerSecurity, responses: *saleResponses}
  /api/sales/{id}/restock:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [admin]
      operationId: restockSale
      summary: Set a variant's total, sold units included
      security: *ownerSecurity
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [total]
              properties:
                total: {type: integer, minimum: 0, maximum: 100000000}
                variant: {type: string}
                expect:
                  description: The change is made only while this holds.
                  type: object
                  required: [total]
                  properties: {total: {type: integer}}
      responses: *saleResponses
  /api/sales/{id}/extend:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [admin]
      operationId: extendSale
      summary: Set a sale's end
      security: *ownerSecurity
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [ends_at]
              properties:
                ends_at: {type: string, description: "A time, or `now`."}
                expect:
                  description: The change is made only while this holds.
                  type: object
                  required: [ends_at]
                  properties: {ends_at: {type: string}}
      responses: *saleResponses
  /api/sales/{id}/recover:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [admin]
      operationId: recoverSale
      summary: Rebuild a sale in Redis from the database and the journals
      security: [{adminToken: []}]
      responses:
        "200":
          description: The sale is rebuilt.
          content:
            application/json:
              schema:
                type: object
                required: [epoch, orders, salvaged]
                properties:
                  epoch: {type: integer}
                  orders: {type: integer, description: Copied from the database into Redis.}
                  salvaged: {type: integer, description: "Orders that only Redis or a journal had, stored first."}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/audit:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: auditSale
      summary: Check a sale in both stores
      security: [{adminToken: []}]
      responses:
        "200": {description: "The result, also when it is a mismatch.", content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/report:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: showReport
      summary: Tell how a sale went, or is going
      description: It needs only the database, and names no buyer. docs/report.md defines each figure.
      security: [{adminToken: []}]
      responses:
        "200": {description: The report., content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/raffle:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: showStoredDraw
      summary: Show a raffle's draw, also after its sale is archived
      security: [{adminToken: []}, {shopToken: []}]
      responses:
        "200": {description: The draw., content: {application/json: {schema: {$ref: "#/components/schemas/Draw"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/raffle/events:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: listRaffleEvents
      summary: List the wins and losses of a raffle, in the order in which they came
      security: [{adminToken: []}, {paymentToken: []}, {shopToken: []}]
      parameters: [{name: after, in: query, description: The `after` of the page before., schema: {type: string, default: "0"}}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RaffleEvents"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/tally:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: showTally
      summary: Count a sale's token and purchase requests, over all gateways
      security: [{adminToken: []}]
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema:
                type: object
                required: [outcomes, rates]
                properties:
                  outcomes:
                    type: object
                    description: By refusal code, token_issued, accepted or repeated; forwarded is counted beside those. Requests to a room's place are not counted.
                    additionalProperties: {type: integer}
                  rates:
                    type: object
                    description: The part of rate_limited that each of the sale's own rates refused.
                    properties:
                      rate_per_ip: {type: integer}
                      rate_per_product: {type: integer}
        default: {$ref: "#/components/responses/Refusal"}
  /api/rooms:
    get:
      tags: [admin]
      operationId: listRooms
      summary: List the rooms in front of the shop in the file's order, then those of up to 200 sales by id
      security: [{adminToken: []}]
      responses:
        "200":
          description: The rooms.
          content:
            application/json:
              schema:
                type: object
                required: [rooms]
                properties:
                  rooms: {type: array, items: {$ref: "#/components/schemas/Room"}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/rooms/{id}:
    parameters: [{$ref: "#/components/parameters/room"}]
    get:
      tags: [admin]
      operationId: showRoom
      summary: Show a room, over all gateways
      security: *ownerSecurity
      responses: &roomResponses
        "200": {description: The room as it now stands., content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/rooms/{id}/pause:
    parameters: [{$ref: "#/components/parameters/room"}]
    post: {tags: [admin], operationId: pauseRoom, summary: Let nobody else in, security: [{adminToken: []}], responses: *roomResponses}
  /api/rooms/{id}/resume:
    parameters: [{$ref: "#/components/parameters/room"}]
    post: {tags: [admin], operationId: resumeRoom, summary: Let visitors in again, security: [{adminToken: []}], responses: *roomResponses}
  /api/rooms/{id}/capacity:
    parameters: [{$ref: "#/components/parameters/room"}]
    post:
      tags: [admin]
      operationId: setRoomCapacity
      summary: Set the passes at once, until the file's capacity changes
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [capacity]
              properties:
                capacity: {type: integer, minimum: 1, maximum: 100000}
                expect:
                  description: The change is made only while this holds.
                  type: object
                  required: [capacity]
                  properties: {capacity: {type: integer, description: 0 for none.}}
      responses: *roomResponses
  /api/rooms/{id}/message:
    parameters: [{$ref: "#/components/parameters/room"}]
    post:
      tags: [admin]
      operationId: setRoomMessage
      summary: Show a text to those who wait
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties:
                text: {type: string, maxLength: 500, description: An empty one removes the message.}
                expect:
                  description: The change is made only while this holds.
                  type: object
                  required: [text]
                  properties: {text: {type: string}}
      responses: *roomResponses
  /api/buyers/erase:
    post:
      tags: [admin]
      operationId: eraseBuyer
      summary: Replace a buyer's id by a keyed hash wherever flashgate stores it
      description: It needs the role admin. While the buyer has an order that is live and not paid, the answer is 409 with `orders`.
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [buyer_id]
              properties:
                buyer_id: {oneOf: [{type: string}, {type: number}]}
                dry_run: {type: boolean, description: "Answer in the same way, and erase nothing."}
      responses:
        "200":
          description: The buyer is erased, or had no order.
          content:
            application/json:
              schema:
                type: object
                required: [orders, sales, erased_as, erased_before, pending_nodes]
                properties:
                  orders: {type: integer, description: Erased by this call.}
                  sales: {type: integer, description: That those orders are in.}
                  entries: {type: integer, description: In raffles.}
                  erased_as: {type: string, description: "The buyer's alias, which the orders now have as `buyer_id`."}
                  erased_before: {type: integer, description: Orders that had the alias already.}
                  pending_nodes: {type: array, items: {type: string}, description: The host names of backends that have yet to clear their journals.}
                  note: {type: string, description: "If no order has or had this buyer, which may mean that the id is mistyped."}
        default: {$ref: "#/components/responses/Refusal"}
  /api/cache/purge:
    post:
      tags: [admin]
      operationId: purgeCache
      summary: Empty the page cache of every gateway on this Redis
      security: [{adminToken: []}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                path: {type: string, description: "A path as a rule writes it. Without one, all pages go."}
      responses:
        "200":
          description: Done in this process.
          content:
            application/json:
              schema:
                type: object
                required: [pages, shared]
                properties:
                  pages: {type: integer, description: Dropped in this process.}
                  shared: {type: boolean, description: The other gateways on its Redis follow within a second.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/changes:
    get:
      tags: [admin]
      operationId: listChanges
      summary: List who has changed what, the newest first
      security: [{adminToken: []}]
      parameters:
        - {name: of, in: query, description: "Only those of this sale, series or room.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 100}}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [changes]
                properties:
                  next: {type: string}
                  changes:
                    type: array
                    items:
                      type: object
                      required: [id, at, by, action, differences]
                      properties:
                        id: {type: string}
                        at: {type: string, format: date-time}
                        by: {type: string, description: "A token's name, `admin.token` or `config file`."}
                        action: {type: string}
                        subject: {type: string, description: "The id of a sale, a series or a room."}
                        order_id: {type: string}
                        differences:
                          type: array
                          items: {type: object, required: [field, from, to], properties: {field: {type: string}, from: {type: string}, to: {type: string}}}
                        more: {type: integer, description: Differences beyond the first 100.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/imports:
    post:
      tags: [admin]
      operationId: importSales
      summary: Plan what a CSV file of sales would change, or apply all of that plan
      security: [{adminToken: []}]
      parameters:
        - {name: apply, in: query, schema: {type: string}, description: "The plan's digest. If the changes would now be others, the reply is 409."}
        - {name: dates, in: query, schema: {type: string, enum: [dmy, mdy, ymd]}, description: The order in a date such as 01/02/2036.}
        - {name: decimal, in: query, schema: {type: string, enum: [comma, point]}, description: The decimal mark in a number such as 1.234.}
      requestBody:
        required: true
        description: The file's bytes, up to 16 MiB. making-sales.md describes its columns.
        content: {text/csv: {schema: {type: string}}}
      responses:
        "200":
          description: The plan.
          content:
            application/json:
              schema:
                type: object
                required: [digest, applied, created, edited, unchanged, sales, notes]
                properties:
                  digest: {type: string}
                  applied: {type: boolean}
                  created: {type: integer}
                  edited: {type: integer}
                  unchanged: {type: integer}
                  sales:
                    type: array
                    description: Those that are created or edited, in the file's order.
                    items:
                      type: object
                      required: [id, action, title, changes]
                      properties:
                        id: {type: string}
                        action: {type: string, enum: [create, edit]}
                        title: {type: string}
                        changes:
                          type: array
                          description: For a new sale, how its cells were read. A variant's field is named as in `variants.42.stock`.
                          items: {type: object, required: [field, from, to], properties: {field: {type: string}, from: {type: string}, to: {type: string}}}
                  notes:
                    type: array
                    description: What you might not expect, such as a sale that opens at once. The first 200.
                    items: {type: object, required: [row, column, message], properties: {row: {type: integer}, column: {type: string}, message: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/process:
    get:
      tags: [admin]
      operationId: showProcess
      summary: Say what this process does, and how its last reload went
      security: [{adminToken: []}]
      responses:
        "200":
          description: The process.
          content:
            application/json:
              schema:
                type: object
                required: [token, role, worker, crowd, reload, journals_in_memory]
                properties:
                  token: {type: string, description: The name of the request's token.}
                  role: {type: string, enum: [view, operate, admin]}
                  timezone: {type: string, description: "The file's, if it has one."}
                  worker: {type: boolean, description: "It has the worker role, and so answers for sales."}
                  crowd: {type: boolean, description: "It is the demo, which can send a crowd."}
                  journals_in_memory: {type: array, items: {type: string}, description: The host names of all backends that have no disk for their journal.}
                  reload:
                    type: object
                    description: Empty until there has been one.
                    properties:
                      at: {type: string, format: date-time}
                      refused: {type: string, description: Why the old settings stay in force.}
                      needs_restart: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/rules:
    get:
      tags: [admin]
      operationId: listRules
      summary: List this process's rules, with their counts over all gateways under their present limits
      security: [{adminToken: []}]
      responses:
        "200":
          description: The rules, in file order.
          content:
            application/json:
              schema:
                type: object
                required: [rules]
                properties:
                  rules:
                    type: array
                    items:
                      type: object
                      required: [name, action, match, key, shadow, passed, in_line, refused, shadowed]
                      properties:
                        name: {type: string}
                        action: {type: string, enum: [allow, deny, limit, cache, room]}
                        match: {type: array, items: {type: string}, description: "A line for each part, for people to read."}
                        key: {type: array, items: {type: string}}
                        limit: {type: string}
                        concurrency: {type: integer}
                        room: {type: string, description: The room that the rule names.}
                        shadow: {type: boolean}
                        passed: {type: integer}
                        in_line: {type: integer, description: Requests that were told to wait. They are not among the refused.}
                        refused: {type: integer}
                        shadowed: {type: integer}
                        cache:
                          type: object
                          description: For a rule that caches.
                          required: [for, results, fetches, spared]
                          properties:
                            for: {type: string}
                            results: {type: object, additionalProperties: {type: integer}}
                            fetches: {type: integer}
                            spared: {type: integer, description: "Requests answered by the cache, less its fetches."}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/orders:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: adminListOrders
      summary: List a sale's stored orders
      security: [{adminToken: []}]
      parameters:
        - &byState {name: state, in: query, schema: {type: string, enum: [queued, confirmed, paid, failed, expired, cancelled, parked, claimed]}}
        - &byBuyer {name: buyer, in: query, schema: {type: string}}
        - &byID {name: id, in: query, description: "An id, its start, or a text that holds it. The orders then come by id.", schema: {type: string}}
        - &byReference {name: reference, in: query, schema: {type: string}}
        - &sort {name: sort, in: query, schema: {type: string, enum: [oldest, newest], default: oldest}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {$ref: "#/components/parameters/after"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [orders]
                properties:
                  orders: {type: array, items: {$ref: "#/components/schemas/AdminOrder"}}
                  next: {type: string, description: The next page's `after`. The last page has none.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/export:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      tags: [admin]
      operationId: exportOrders
      summary: Export a sale's stored orders; a failure half way cuts the reply off
      security: [{adminToken: []}]
      parameters: [*byState, *byBuyer, *byID, *byReference, *sort]
      responses:
        "200": {description: "CSV, after a byte order mark.", content: {text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/retry:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [admin]
      operationId: retryParked
      summary: Send all parked orders to the shop again
      security: [{adminToken: []}]
      responses:
        "200":
          description: How many.
          content: {application/json: {schema: {type: object, required: [retried], properties: {retried: {type: integer}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/cancel-parked:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      tags: [admin]
      operationId: cancelParked
      summary: Cancel all parked orders that are still queued
      security: [{adminToken: []}]
      responses:
        "200":
          description: How many were cancelled, and how many were left because they are paid or closed.
          content:
            application/json:
              schema: {type: object, required: [cancelled, left], properties: {cancelled: {type: integer}, left: {type: integer}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/orders/{order}:
    parameters: &orderParameters [{$ref: "#/components/parameters/sale"}, {$ref: "#/components/parameters/order"}]
    get:
      tags: [admin]
      operationId: adminShowOrder
      summary: Show a stored order
      security: [{adminToken: []}]
      responses: &orderResponses
        "200": {description: The order., content: {application/json: {schema: {$ref: "#/components/schemas/AdminOrder"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/sales/{id}/orders/{order}/paid:
    parameters: *orderParameters
    post:
      tags: [admin]
      operationId: payOrder
      summary: Mark an order paid; `order_closed` if it closed first
      security: [{adminToken: []}, {paymentToken: []}, {shopToken: []}]
      responses: *orderResponses
  /api/sales/{id}/orders/{order}/cancel:
    parameters: *orderParameters
    post:
      tags: [admin]
      operationId: cancelOrder
      summary: Cancel an order, and put its units back on sale
      security: [{adminToken: []}, {paymentToken: []}, {shopToken: []}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                expect:
                  description: The change is made only while this holds.
                  type: object
                  required: [state, reference]
                  properties: {state: {type: string, enum: [queued, confirmed, paid]}, reference: {type: string}}
      responses: *orderResponses
  /api/sales/{id}/orders/{order}/retry:
    parameters: *orderParameters
    post:
      tags: [admin]
      operationId: retryOrder
      summary: Send an order's undelivered events again
      security: [{adminToken: []}]
      responses: *orderResponses
  /api/sales/{id}/orders/{order}/extend:
    parameters: *orderParameters
    post:
      tags: [admin]
      operationId: extendOrder
      summary: Give an unpaid order until pay_by, unless it has longer already
      security: &shopSecurity [{adminToken: []}, {paymentToken: []}, {shopToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [pay_by], properties: {pay_by: {type: string, format: date-time}}}}}
      responses: *orderResponses
  /api/checkouts/{reference}:
    parameters: &cartParameters [{$ref: "#/components/parameters/reference"}]
    put:
      tags: [admin]
      operationId: claimCart
      summary: Claim the reservations that a whole cart needs before taking payment; all or none
      security: *shopSecurity
      requestBody: &claimBody
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [items]
              properties:
                buyer_id: {type: string, maxLength: 255, description: A cart in which no line needs a reservation needs none.}
                replaces: {type: string, maxLength: 255, description: "Another reference, whose unpaid claim is taken over."}
                dry_run: {type: boolean, description: "Answers the same, and takes nothing."}
                marks:
                  type: array
                  maxItems: 8
                  items: {type: string, minLength: 1, maxLength: 255}
                  description: >-
                    Opaque strings, such as keyed hashes of the address and the phone. Claims that they link get a sale's per_household
                    units in all, and then `household_limit_reached`. Left out, the claim keeps the marks that it has.
                items:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [sku, quantity]
                    properties:
                      sku: {type: string}
                      quantity: {type: number, description: "A whole number from 1 to 1,000,000 if the line needs a reservation."}
                      guarded: {type: boolean, description: The line needs a reservation even if no sale has its SKU.}
      responses: &checkoutResponses
        "200":
          description: The reference's orders, oldest first.
          content:
            application/json:
              schema: {type: object, required: [orders], properties: {orders: {type: array, items: {$ref: "#/components/schemas/AdminOrder"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      tags: [admin]
      operationId: releaseCart
      summary: Give the reservations back to their buyer, with the deadline that they had
      security: *shopSecurity
      responses: &releaseResponses
        "204": {description: "Released, or there was nothing to release."}
        default: {$ref: "#/components/responses/Refusal"}
  /api/checkouts/{reference}/paid:
    parameters: *cartParameters
    post:
      tags: [admin]
      operationId: payCart
      summary: Mark all of a reference's orders paid; `order_closed` if one closed first
      security: *shopSecurity
      responses: *checkoutResponses
  /api/checkouts/{reference}/cancel:
    parameters: *cartParameters
    post:
      tags: [admin]
      operationId: cancelCart
      summary: Cancel all of a reference's orders, and put their units back on sale
      security: *shopSecurity
      responses: *checkoutResponses
  /api/checkouts/{reference}/refund:
    parameters: *cartParameters
    post:
      tags: [admin]
      operationId: refundCart
      summary: Put some paid units back on sale, once for each id
      security: *shopSecurity
      requestBody: &refundBody
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, items]
              properties:
                id: {type: string, maxLength: 255}
                items:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    description: A line whose SKU the checkout never had is ignored.
                    required: [sku, quantity]
                    properties: {sku: {type: string}, quantity: {type: number}}
      responses: *checkoutResponses
  /api/sales/{id}/checkouts/{reference}:
    parameters: &checkoutParameters [{$ref: "#/components/parameters/sale"}, {$ref: "#/components/parameters/reference"}]
    put:
      tags: [admin]
      operationId: claimCheckout
      summary: Claim in one sale; each line counts as guarded, and buyer_id is required
      security: *shopSecurity
      requestBody: *claimBody
      responses: *checkoutResponses
    delete: {tags: [admin], operationId: releaseCheckout, summary: Release in one sale, security: *shopSecurity, responses: *releaseResponses}
  /api/sales/{id}/checkouts/{reference}/paid:
    parameters: *checkoutParameters
    post: {tags: [admin], operationId: payCheckout, summary: Mark paid in one sale, security: *shopSecurity, responses: *checkoutResponses}
  /api/sales/{id}/checkouts/{reference}/cancel:
    parameters: *checkoutParameters
    post: {tags: [admin], operationId: cancelCheckout, summary: Cancel in one sale, security: *shopSecurity, responses: *checkoutResponses}
  /api/sales/{id}/checkouts/{reference}/refund:
    parameters: *checkoutParameters
    post: {tags: [admin], operationId: refundCheckout, summary: Refund in one sale, security: *shopSecurity, requestBody: *refundBody, responses: *checkoutResponses}
  /api/ping:
    get:
      tags: [admin]
      operationId: ping
      summary: Test a token, and that this process can answer claims
      security: *shopSecurity
      responses:
        "200":
          description: The token's name, or else its setting's, and its role.
          content: {application/json: {schema: {type: object, required: [token, role], properties: {token: {type: string}, role: {type: string, enum: [admin, payment, shop]}}}}}
        default: {$ref: "#/components/responses/Refusal"}

components:
  securitySchemes:
    adminToken: {type: http, scheme: bearer, description: "admin.token, or one of admin.tokens with the role view, operate or admin. docs/staff.md says what each opens."}
    paymentToken: {type: http, scheme: bearer, description: admin.payment_token}
    shopToken: {type: http, scheme: bearer, description: "One of admin.tokens with the role shop. It runs only the sales that it has declared."}
  parameters:
    reference: {name: reference, in: path, required: true, description: The shop's order number., schema: {type: string, maxLength: 255}}
    sale: {name: id, in: path, required: true, schema: {type: string, maxLength: 64, pattern: "^[A-Za-z0-9_-]+(@[0-9]{8}-[0-9]{4})?$"}}
    room: {name: id, in: path, required: true, description: A sale's room has the sale's id., schema: {type: string, maxLength: 64, pattern: "^[A-Za-z0-9_-]+(@[0-9]{8}-[0-9]{4})?$"}}
    ticket:
      name: Flash-Ticket
      in: header
      description: The latest ticket. It wins over the cookie flashgate_room_{id}, in which browsers send theirs.
      schema: {type: string}
    order: {name: order, in: path, required: true, schema: {type: string, pattern: "^[A-Za-z0-9]{1,32}$"}}
    after: {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
  headers:
    Ticket: {description: "A ticket that replaces the visitor's. Set-Cookie then carries it too.", schema: {type: string}}
  responses:
    InLine:
      description: "`in_line`, with `place_url`, or `rate_limited`. The first can lack a ticket, as when a challenge is due or Redis is away."
      headers:
        Retry-After: {required: true, description: Seconds., schema: {type: integer, minimum: 1}}
        Flash-Ticket: {$ref: "#/components/headers/Ticket"}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    AdminSale: {description: The sale as it now stands., content: {application/json: {schema: {$ref: "#/components/schemas/AdminSale"}}}}
    Refusal:
      description: A refusal (RFC 9457). 429 and 503 say nothing about the outcome of a purchase.
      headers:
        Retry-After: {description: "Seconds, on 429 and 503.", schema: {type: integer, minimum: 1}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Money: {type: string, pattern: '^[0-9]+(\.[0-9]+)?$', example: "199.00"}
    SaleState: {type: string, enum: [upcoming, open, paused, sold_out, ended]}
    OrderState: {type: string, enum: [queued, confirmed, paid, failed, expired, cancelled]}
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        code:
          type: string
          enum: [bad_request, unauthenticated, invalid_token, token_expired, denied, not_found, unknown_sale,
            unknown_order, method_not_allowed, request_timeout, not_started, ended, paused, sold_out,
            not_enough_stock, buyer_limit_reached, order_closed, conflict, body_too_large, rate_limited,
            headers_too_large, internal, shop_down, busy, unavailable, shop_timeout, in_line, unknown_room, no_place,
            challenge_required, challenge_failed, not_reserved, wrong_quantity, already_claimed, unknown_checkout,
            unknown_host, household_limit_reached, not_eligible, no_entry, entries_not_open, entries_closed, raffle_full, entrants_only]
        message: {type: string, description: "With not_eligible: the shop's own words for the buyer, if the tier has any."}
        sku: {type: string, description: "With a refused claim: the item that is the cause."}
        reference: {type: string, description: "With already_claimed: the holder's."}
        mistakes:
          type: array
          description: With a sale's terms or an import that is refused, the first 200 mistakes.
          items:
            type: object
            required: [message]
            properties:
              field: {type: string, description: "Such as `price` or `variants[1].stock`. Empty if none fits."}
              row: {type: integer, description: "Of an import, as a spreadsheet numbers it. 0 is the whole file."}
              column: {type: string, description: "Of an import: the header, or the column's letter if it has none. Empty for the whole row."}
              message: {type: string}
        orders:
          type: array
          description: With a refused erasure, the first 100 orders that are live and not paid.
          items:
            type: object
            required: [sale_id, id]
            properties:
              sale_id: {type: string}
              id: {type: string}
        changed: {type: boolean, description: What the request expected no longer holds.}
        least: {type: integer, description: "With a refused total: the lowest that the variant could have now."}
        place_url: {type: string, description: "With in_line: the path of the visitor's place."}
        forgotten: {type: boolean, description: "With a poll's no_place: true if the room has lost the place. Take a new one."}
        missed: {type: boolean, description: "With a poll's no_place: true if the place missed its third turn. Take a new one. With neither this nor forgotten, take none unasked."}
        shared_network: {type: boolean, description: "With rate_limited: true if the room's rate_per_ip refused a new place to the visitor's address."}
        login_url: {type: string, description: "With a room's unauthenticated, when the file sets buyer.login_url."}
        challenge:
          type: object
          description: "With challenge_required and challenge_failed: what the visitor must solve."
          required: [provider, site_key, script_url]
          properties:
            provider: {$ref: "#/components/schemas/ChallengeProvider"}
            site_key: {type: string}
            script_url: {type: string}
    ChallengeProvider: {type: string, enum: [turnstile, hcaptcha, recaptcha]}
    Place:
      type: object
      required: [state, poll_seconds, now, sold_out]
      properties:
        state: {type: string, enum: [before_draw, waiting, admitted, over], description: over means that the room or its sale has ended.}
        ticket: {type: string, description: The one to send from now on. Absent where everybody passes.}
        poll_seconds: {type: number, description: When to ask again. It has jitter already. It is 0 after a held poll.}
        now: {type: string, format: date-time, description: The clock that judges the draw and the passes.}
        draw_at: {type: string, format: date-time}
        until: {type: string, format: date-time, description: When the pass ends at the latest.}
        ahead: {type: integer, minimum: 0, description: An upper bound that never grows. Absent before the draw.}
        wait_seconds: {type: integer, minimum: 0, description: Absent while the line's pace is unknown.}
        remaining: {type: integer, minimum: 0, description: "The shop's stock, or a variant's units that are neither sold nor set aside."}
        sold_out: {type: boolean, description: False while units that are only set aside can still come back.}
        held_up: {type: boolean, description: Present while Redis is away or the line is being restored. The place is safe.}
        paused: {type: boolean, description: Present while admissions are paused.}
        message: {type: string, description: "The operator's, as plain text."}
        variant: {type: string, description: "In a sale's room: what the place wants, or what is set aside for the pass."}
        quantity: {type: integer, minimum: 1, description: In a sale's room.}
    Room:
      type: object
      required: [id, title, of_sale, state, waiting, inside, capacity, admitted, abandoned, refused, put_back, wait_seconds]
      properties:
        id: {type: string}
        title: {type: string}
        of_sale: {type: boolean, description: It is the room of the sale with the same id.}
        state: {type: string, enum: ["off", before_draw, open, paused]}
        waiting: {type: integer, minimum: 0, description: Places that are present.}
        inside: {type: integer, minimum: 0, description: "Passes, and slots that are kept for a place."}
        capacity: {type: integer, nullable: true, description: Null for a sale's room that has none.}
        admitted: {type: integer, minimum: 0, description: All passes so far.}
        abandoned: {type: integer, minimum: 0, description: Places that were not let in and are not present.}
        refused: {type: integer, minimum: 0, description: Places that `rate_per_ip` refused.}
        put_back: {type: integer, minimum: 0, description: "Places that `draw_per_ip` put behind the draw, or that were skipped because their address has too many passes."}
        wait_seconds: {type: integer, nullable: true, description: The likely wait of a newcomer. Null while unknown.}
        draw_at: {type: string, format: date-time}
        message: {type: string}
        notice: {type: string, description: "What the operator should know, such as that Redis forgot the room."}
    RoomTerms:
      type: object
      description: A sale's room. An empty object has all the defaults.
      properties:
        capacity: {type: integer, minimum: 1, maximum: 100000}
        rate: {type: string, default: "off"}
        stay: {type: string, default: 2m}
        grace: {type: string, default: 90s}
        rate_per_ip: {type: string, description: "The default is 1000/10m, or 300/10m for guests."}
        draw_per_ip: {oneOf: [{type: string}, {type: integer}], description: "A number, or off. The default is 300, or 20 for guests. Replies have a string."}
        challenge:
          type: object
          required: [provider, site_key, secret]
          properties:
            provider: {$ref: "#/components/schemas/ChallengeProvider"}
            site_key: {type: string}
            secret: {type: string, writeOnly: true}
            verify_url: {type: string}
            script_url: {type: string}
    Sale:
      type: object
      required: [id, title, price, currency, per_buyer, starts_at, ends_at, now, state, remaining, variants]
      properties:
        id: {type: string}
        series: {type: string, description: "In a date of a repeating sale, the series' id. That id shows the current or the next date, and buys nothing."}
        title: {type: string}
        image: {type: string, description: "The product's picture, if the sale names one: a path, or an http or https URL."}
        url: {type: string, description: "The product's page, in the same way."}
        price: {$ref: "#/components/schemas/Money"}
        currency: {type: string}
        reserves:
          type: boolean
          description: >-
            Present when the sale has a checkout_url. The shop's checkout then charges the present price, which may differ
            from an order's total.
        per_buyer: {type: integer}
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time}
        now: {type: string, format: date-time, description: The clock that judges the window.}
        state: {$ref: "#/components/schemas/SaleState"}
        remaining: {type: integer}
        login_url:
          type: string
          description: >-
            Present when the file sets buyer.login_url. Replace {return} by the page's address and {return_path} by its path
            and query, both percent-encoded.
        restricted: {type: boolean, description: Present when the sale's tiers refuse some buyers.}
        tiered: {type: boolean, description: Present when its tiers give some buyers better chances than others.}
        raffle:
          type: object
          required: [opens_at, state, seed_hash]
          properties:
            opens_at: {type: string, format: date-time}
            state: {$ref: "#/components/schemas/RaffleState"}
            seed_hash: {type: string, nullable: true, description: The SHA-256 of the seed. It is there before any entry is taken.}
        entrants_only: {type: boolean, description: Present while that holds for every variant.}
        place_url: {type: string, description: "Present when the sale has a room: the path at which a buyer takes a place."}
        variants:
          type: array
          description: Empty for a sale with a plain stock.
          items:
            type: object
            required: [id, title, price, remaining, state]
            properties:
              id: {type: string}
              title: {type: string}
              price: {$ref: "#/components/schemas/Money"}
              remaining: {type: integer}
              state: {$ref: "#/components/schemas/SaleState"}
              entrants_only: {type: boolean, description: Present while the units are kept for the entries of a raffle.}
    RaffleState: {type: string, enum: [upcoming, open, drawing, drawn]}
    Entry:
      type: object
      required: [sale_id, number, variant, quantity, state, order]
      properties:
        sale_id: {type: string}
        number: {type: integer, description: By which the entrant finds the entry in the published draw.}
        variant: {type: string}
        quantity: {type: integer}
        state: {type: string, enum: [entered, won, waitlisted, lost]}
        order: {nullable: true, description: A winner's., allOf: [{$ref: "#/components/schemas/Order"}]}
    Draw:
      type: object
      description: docs/raffles.md says how to redo it.
      required: [format, sale_id, seed_hash, seed, stock, wishes, entries]
      properties:
        format: {type: integer, enum: [1]}
        sale_id: {type: string}
        seed_hash: {type: string}
        seed: {type: string}
        stock: {type: object, description: Each variant's at the draw., additionalProperties: {type: integer}}
        wishes:
          type: array
          items:
            type: object
            required: [variant, quantity, chances]
            properties:
              variant: {type: string}
              quantity: {type: integer}
              chances: {description: "A weight from 1 to 100, or first or last."}
        entries: {type: array, items: {type: integer}, description: "For the entry with the number N, at N-1, its place in wishes, from 1. 0 is a withdrawn entry."}
    RaffleEvents:
      type: object
      required: [events, after, more, done]
      properties:
        after: {type: string, description: For the next request.}
        more: {type: boolean, description: Ask again at once.}
        done: {type: boolean, description: No other event will follow.}
        events:
          type: array
          maxItems: 200
          items:
            type: object
            required: [id, type, sale_id, number, buyer_id, variant, sku, quantity, order]
            properties:
              id: {type: string, description: The same if the event comes again.}
              type: {type: string, enum: [raffle.won, raffle.lost]}
              sale_id: {type: string}
              number: {type: integer}
              buyer_id: {type: string}
              variant: {type: string}
              sku: {type: string}
              quantity: {type: integer}
              order:
                type: object
                nullable: true
                description: "A winner's, as it stands now."
                required: [id, state, payment_url, pay_by]
                properties:
                  id: {type: string}
                  state: {$ref: "#/components/schemas/OrderState"}
                  payment_url: {type: string, nullable: true}
                  pay_by: {type: string, format: date-time, nullable: true}
    Order:
      type: object
      required: [id, sale_id, variant, quantity, total, currency, state, payment_url, pay_by]
      properties:
        id: {type: string}
        sale_id: {type: string}
        variant: {type: string, description: Empty for a sale with a plain stock.}
        quantity: {type: integer}
        total: {$ref: "#/components/schemas/Money"}
        currency: {type: string}
        state: {$ref: "#/components/schemas/OrderState"}
        payment_url: {type: string, nullable: true}
        pay_by: {type: string, format: date-time, nullable: true}
    Terms:
      type: object
      description: A sale's fields as in the YAML file, with either stock or variants, and either both times or repeat. It needs a price unless each variant has one.
      required: [title, currency]
      properties:
        title: {type: string}
        image: {type: string}
        url: {type: string}
        sku: {type: string}
        price: {$ref: "#/components/schemas/Money"}
        currency: {type: string}
        stock: {type: integer}
        variants:
          type: array
          items:
            type: object
            required: [id, stock]
            properties:
              id: {type: string}
              title: {type: string}
              sku: {type: string}
              price: {$ref: "#/components/schemas/Money"}
              stock: {type: integer}
              checkout_url: {type: string}
        per_buyer: {type: integer, default: 1}
        per_household: {type: integer, minimum: 1, maximum: 1000, description: Units across all claims that are linked by their marks. Needs checkout_url.}
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time}
        repeat:
          type: object
          description: Makes a series, whose dates are sales with ids such as ID@20361111-1000. Days and times are in the file's timezone.
          required: [every, at, for]
          properties:
            every: {description: "day, or weekdays such as mon.", oneOf: [{type: string}, {type: array, items: {type: string}}]}
            at: {description: "Times of day such as 10:00. Replies have the list.", oneOf: [{type: string}, {type: array, maxItems: 96, items: {type: string}}]}
            for: {type: string, example: 2h}
            until: {type: string, description: "The last day with dates, or the latest start."}
        rate_per_ip: {type: string, default: 20/1s}
        rate_per_product: {type: string, default: 5000/1s}
        max_queued: {type: integer, default: 100000}
        pay_within: {type: string, example: 15m}
        checkout_url: {type: string, description: Makes the orders reservations for the shop's own checkout.}
        page:
          type: object
          description: Overrides keys of the shop's brand on the sale's page. "off" takes one away.
          additionalProperties: false
          properties:
            accent: {type: string, example: "#0b5fff"}
            logo: {type: string, description: A file that some page.logo in the config file names.}
            css: {type: string, description: The same for page.css.}
            template: {type: string, description: The same for page.template.}
        tiers:
          type: array
          maxItems: 16
          description: The first tier that fits a buyer applies. See tiers.md.
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              where: {type: object, additionalProperties: true, description: "A test for each claim:NAME, as in the file."}
              chances: {description: "A weight from 1 to 100, or first, last or none.", default: 1}
              message: {type: string, description: For a buyer whose chances are none.}
        raffle:
          type: object
          description: In place of room. See raffles.md.
          required: [opens_at]
          properties:
            opens_at: {type: string, format: date-time}
            rate: {type: string, default: 100/1s}
        listed: {type: boolean, default: true, description: false keeps the sale out of the overview and of the public list.}
        room:
          description: true gives a room with all the defaults. Replies have the object.
          oneOf: [{$ref: "#/components/schemas/RoomTerms"}, {type: boolean}]
        rehearsal: {type: boolean, description: "A throwaway sale: unlisted, and kept from the webhook."}
    Series:
      type: object
      required: [id, source, owner, terms, timezone, dates]
      properties:
        id: {type: string}
        source: {type: string, enum: [file, shop, operator]}
        owner: {type: string, description: "The name of the shop's token that declared it, or empty."}
        terms: {$ref: "#/components/schemas/Terms"}
        tag: {type: string, description: Changes with the terms.}
        timezone: {type: string, example: Europe/Berlin}
        dates: {type: array, items: {type: string}, description: "The ids of its sales that are not archived, in order."}
        removed_from_file: {type: boolean, description: "The file that declared it no longer has it, so it gets no new dates."}
    AdminSale:
      type: object
      required: [id, state, terms, now, epoch, total, remaining, variants, backlog, unreadable, parked, waiting_events,
        oldest_event_at]
      properties:
        id: {type: string}
        series: {type: string, description: The repeating sale that it is a date of.}
        owner: {type: string, description: The name of the shop's token that declared it.}
        tag: {type: string, description: "Names the terms as they stand, for If-Match."}
        source: {type: string, enum: [file, shop, operator], description: "Who sets its terms: the config file, a shop's token, or an operator."}
        state: {type: string, enum: [upcoming, open, paused, sold_out, ended, recovering, stopped, archived]}
        stopped_reason: {type: string, description: Why the sale is recovering or stopped.}
        recovery:
          type: object
          description: The latest one, unless the sale has stopped again since.
          required: [reason, stopped_at, ended_at, salvaged]
          properties:
            reason: {type: string}
            stopped_at: {type: string, format: date-time}
            ended_at: {type: string, format: date-time}
            salvaged: {type: integer, description: Orders that only Redis or a journal had.}
            silent: {type: array, items: {type: string}, description: The host names of the backends whose journals did not answer.}
        raffle_status:
          type: object
          description: Present if the sale has a raffle.
          required: [state, seed_hash, seed, entries, won, waiting, lost]
          properties:
            state: {$ref: "#/components/schemas/RaffleState"}
            seed_hash: {type: string, nullable: true}
            seed: {type: string, nullable: true, description: Null until the draw.}
            entries: {type: integer, description: Without the withdrawn ones. It is the sum of the next three.}
            won: {type: integer}
            waiting: {type: integer}
            lost: {type: integer}
        overbooked: {type: integer, description: Orders that are failed because their units or allowance were gone when they turned up.}
        terms: {$ref: "#/components/schemas/Terms"}
        now: {type: string, format: date-time}
        epoch: {type: integer}
        total: {type: integer}
        remaining: {type: integer}
        variants:
          type: array
          description: A sale with a plain stock has one, whose id is empty.
          items:
            type: object
            required: [id, total, remaining]
            properties:
              id: {type: string}
              total: {type: integer}
              remaining: {type: integer}
              paid: {type: integer, description: Units that are paid and not refunded.}
              claimed: {type: integer, description: Units that are claimed and not yet paid.}
        backlog: {type: integer, nullable: true, description: Orders that the database does not have yet.}
        unreadable: {type: integer, description: Stream entries that were set aside.}
        orders: {type: object, description: Stored orders by state., additionalProperties: {type: integer}}
        parked: {type: integer}
        old_claims: {type: integer, description: Orders that have been claimed and unpaid for over an hour.}
        waiting_events: {type: integer, description: "Events that the webhook has yet to take, parked ones aside."}
        oldest_event_at: {type: string, format: date-time, nullable: true, description: When the oldest of those was made.}
        redis_error: {type: string, description: Why state and remaining come from the database.}
    AdminOrder:
      type: object
      required: [id, sale_id, variant, sku, title, buyer_id, quantity, unit_price, total, currency, state,
        created_at, updated_at, payment_url, pay_by, parked]
      properties:
        id: {type: string}
        sale_id: {type: string}
        variant: {type: string}
        sku: {type: string}
        title: {type: string}
        buyer_id: {type: string}
        quantity: {type: integer}
        refunded: {type: integer, description: Units of the quantity that refunds gave back.}
        unit_price: {$ref: "#/components/schemas/Money"}
        total: {$ref: "#/components/schemas/Money"}
        currency: {type: string}
        state: {$ref: "#/components/schemas/OrderState"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        payment_url: {type: string, nullable: true}
        pay_by: {type: string, format: date-time, nullable: true}
        reference: {type: string, description: "Of the checkout that has claimed it, or empty."}
        claimed_at: {type: string, format: date-time, nullable: true}
        failure: {type: string, description: Why a failed order failed.}
        parked: {type: boolean}
        last_error: {type: string, description: The shop's last answer to an event that is not delivered yet.}
    Balance:
      type: object
      nullable: true
      description: Right when total = remaining + live. Null for a Redis that lacks the sale.
      required: [total, remaining, live]
      properties: {total: {type: integer}, remaining: {type: integer}, live: {type: integer}}
    Report:
      type: object
      description: A figure that an earlier release did not count is null.
      required: [sale_id, title, starts_at, ends_at, now, coverage, counted_from, units, sold_out_at, seconds_to_sell_out, buyers, unmet_demand,
        variants, sampled_one_in, requests, unidentified_requests, refusals, has_room, line, timeline, rush]
      properties:
        sale_id: {type: string}
        title: {type: string}
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time}
        now: {type: string, format: date-time}
        coverage: {type: string, enum: [whole, partial, none]}
        counted_from: {type: string, format: date-time, nullable: true, description: Null unless the coverage is partial.}
        units: {$ref: "#/components/schemas/ReportUnits"}
        sold_out_at: {type: string, format: date-time, nullable: true, description: The first moment at which no unit was left.}
        seconds_to_sell_out: {type: number, nullable: true}
        buyers: {type: integer, nullable: true, description: Different buyers who asked.}
        unmet_demand: {type: integer, nullable: true, description: "Those who asked for what sold out, and made no order."}
        variants:
          type: array
          items:
            type: object
            required: [id, title, units, sold_out_at, seconds_to_sell_out, buyers, unmet_demand]
            properties:
              id: {type: string, description: Empty for a plain stock.}
              title: {type: string}
              units: {$ref: "#/components/schemas/ReportUnits"}
              sold_out_at: {type: string, format: date-time, nullable: true, description: The first moment at which no unit was left.}
              seconds_to_sell_out: {type: number, nullable: true}
              buyers: {type: integer, nullable: true, description: Different buyers who asked.}
              unmet_demand: {type: integer, nullable: true, description: "Those who asked for what sold out, and made no order for it."}
        sampled_one_in: {type: integer, description: "Above 1, buyers, arrivals and unmet demand are estimates."}
        requests: {type: integer, nullable: true, description: "POSTs for a token, a place or an order."}
        unidentified_requests: {type: integer, nullable: true, description: Those for a sold-out variant that showed no buyer.}
        refusals:
          type: array
          nullable: true
          items:
            type: object
            required: [cause, requests]
            properties:
              cause: {type: string, description: "A refusal's code, or rate_per_ip or rate_per_product."}
              requests: {type: integer}
        has_room: {type: boolean}
        line:
          type: object
          nullable: true
          required: [peak, peak_at, admitted, abandoned, waiting]
          properties:
            peak: {type: integer}
            peak_at: {type: string, format: date-time, nullable: true}
            admitted: {type: integer}
            abandoned: {type: integer}
            waiting: {type: integer, description: At the last reading.}
        timeline: {$ref: "#/components/schemas/ReportChart"}
        rush: {nullable: true, allOf: [{$ref: "#/components/schemas/ReportChart"}], description: Null where timeline has single seconds.}
    ReportUnits:
      type: object
      required: [total, ordered, paid, unpaid, expired, returned, left]
      properties:
        total: {type: integer, description: paid + unpaid + left}
        ordered: {type: integer, description: paid + unpaid + expired + returned}
        paid: {type: integer}
        unpaid: {type: integer}
        expired: {type: integer}
        returned: {type: integer, description: "Cancelled, refunded, or refused by the shop."}
        left: {type: integer}
    ReportChart:
      type: object
      required: [step_seconds, points]
      properties:
        step_seconds: {type: integer}
        points:
          type: array
          maxItems: 240
          items:
            type: object
            required: [at, arrivals, requests, refused, ordered, waiting]
            properties:
              at: {type: string, format: date-time}
              arrivals: {type: integer, nullable: true, description: Buyers who asked for the first time.}
              requests: {type: integer, nullable: true}
              refused: {type: integer, nullable: true}
              ordered: {type: integer, description: Units.}
              waiting: {type: integer, nullable: true, description: The line at its longest.}
    Audit:
      type: object
      required: [sale_id, ok, variants, in_flight, mismatches, notes]
      properties:
        sale_id: {type: string}
        ok: {type: boolean}
        variants:
          type: array
          items:
            type: object
            required: [id, database, redis]
            properties:
              id: {type: string}
              database: {$ref: "#/components/schemas/Balance"}
              redis: {$ref: "#/components/schemas/Balance"}
        in_flight: {type: integer}
        mismatches: {type: array, items: {type: string}}
        notes: {type: array, items: {type: string}}
