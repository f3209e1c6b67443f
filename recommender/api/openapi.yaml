openapi: 3.1.0
info:
  title: django-shop-recommender
  version: "1"
  description: |
    Lists, events and ratings for headless shops and apps. Bodies are JSON of up to 250,000 bytes.
    A null counts as a field left out, and an unknown field is refused.
    Guests, with or without a token, get a 401 unless the shop sets `RECOMMENDER_PUBLIC_API = True`.
  license: { name: BSD-3-Clause, identifier: BSD-3-Clause }
servers:
  - url: /recommender/api/v1
    description: Where the shop includes recommender.urls under recommender/.
security:
  - bearer: []

paths:
  /lists/{placement}/:
    get:
      operationId: getList
      summary: A placement's list
      description: Records one impression if the shopper is tracked. Without a token the list is not personal.
      tags: [lists]
      security: [{ bearer: [] }, {}]
      parameters:
        - { name: placement, in: path, required: true, schema: { type: string, pattern: "^[-a-zA-Z0-9_]+$" }, example: for-you }
        - name: product
          in: query
          description: The page's product, or each product in the cart.
          schema: { type: array, maxItems: 200, items: { type: string } }
        - name: exclude
          in: query
          description: Products that the screen already shows.
          schema: { type: array, maxItems: 200, items: { type: string } }
        - { name: count, in: query, description: By default the placement's own., schema: { type: integer, minimum: 1, maximum: 100 } }
        - name: category
          in: query
          description: Names, or paths such as `Women > Boots`. A product must be in one of them.
          schema: { type: array, maxItems: 100, items: { $ref: "#/components/schemas/Text" } }
        - name: where
          in: query
          description: >-
            Conditions on attributes, as one JSON object, or repeated as `size=9` and `price__lte=50`. The lookups
            are `__in`, `__gte` and `__lte`. Only a server's key may name an attribute that is not public.
          schema: { type: array, items: { type: string } }
          example: ["price__lte=50"]
        - { name: customer, in: query, schema: { $ref: "#/components/schemas/Customer" } }
        - { name: visitor, in: query, schema: { $ref: "#/components/schemas/Visitor" } }
      responses:
        "200":
          description: The list, which is empty if the placement is switched off.
          content: { application/json: { schema: { $ref: "#/components/schemas/List" } } }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /rankings/:
    post:
      operationId: postRanking
      summary: One page of a category's or a search's products, in the shopper's order
      description: Send all the products with each page. Records one impression if the shopper is tracked.
      tags: [lists]
      security: [{ bearer: [] }, {}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [products]
              properties:
                products:
                  description: References, in the shop's own order. Unknown ones come back last.
                  type: array
                  maxItems: 10000
                  items: { type: [string, integer] }
                relevance: { description: The weight of the given order., type: [number, "null"], minimum: 0, maximum: 1, default: 0 }
                offset: { type: [integer, "null"], minimum: 0, maximum: 10000, default: 0 }
                count: { description: By default all the rest., type: [integer, "null"], minimum: 1, maximum: 10000 }
                customer: { $ref: "#/components/schemas/OptionalCustomer" }
                visitor: { $ref: "#/components/schemas/OptionalVisitor" }
      responses:
        "200":
          description: The page. It is in the given order if the placement `listing` is off, or if ranking fails.
          content:
            application/json:
              schema:
                type: object
                required: [products, untracked]
                properties:
                  untracked: { $ref: "#/components/schemas/Untracked" }
                  products:
                    type: array
                    items:
                      type: object
                      required: [product, token]
                      properties:
                        product: { type: string }
                        token: { description: Send it with a click., type: [string, "null"] }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /events/:
    post:
      operationId: postEvent
      summary: Store an event
      tags: [events]
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Event" } } }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /events/batch/:
    post:
      operationId: postEvents
      summary: Store up to 100 events
      description: If one is refused, none is stored, and `fields` names each one at fault.
      tags: [events]
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [events]
              properties:
                events: { type: array, minItems: 1, maxItems: 100, items: { $ref: "#/components/schemas/Event" } }
      responses:
        "200":
          description: One outcome for each event, in order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: { type: array, items: { $ref: "#/components/schemas/Outcome" } }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /ratings/:
    post:
      operationId: postRating
      summary: Store a rating
      description: A person has one rating for a product, which is the one with the latest time.
      tags: [events]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Rating" } } }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /visitors/:
    post:
      operationId: newVisitor
      summary: Get a guest's token
      tags: [people]
      security: []
      responses:
        "200":
          description: The guest keeps the token until they sign in. A server names them by `visitor`.
          content:
            application/json:
              schema:
                type: object
                required: [visitor, token]
                properties:
                  visitor: { $ref: "#/components/schemas/Visitor" }
                  token: { type: string }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /tokens/:
    post:
      operationId: newCustomerToken
      summary: Get a token for a signed-in customer's app
      description: For a server with `act_for_customers`.
      tags: [people]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [customer]
              properties:
                customer: { $ref: "#/components/schemas/Customer" }
      responses:
        "200":
          description: The token, and the seconds for which it holds.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_in]
                properties:
                  token: { type: string }
                  expires_in: { type: integer }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /joins/:
    post:
      operationId: joinVisitor
      summary: Give a guest's history to the account that they signed in to
      description: For a server with `act_for_customers`. The guest's token can then store nothing more.
      tags: [people]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [visitor, customer]
              properties:
                visitor: { $ref: "#/components/schemas/Visitor" }
                customer: { $ref: "#/components/schemas/Customer" }
      responses:
        "200": { $ref: "#/components/responses/Outcome" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /objection/:
    get:
      operationId: getObjection
      summary: Whether a customer objects to profiling
      tags: [people]
      parameters:
        - { name: customer, in: query, schema: { $ref: "#/components/schemas/Customer" } }
      responses:
        "200": { $ref: "#/components/responses/Objection" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }
    put:
      operationId: setObjection
      summary: Store or withdraw a customer's objection
      tags: [people]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [objects_to_profiling]
              properties:
                objects_to_profiling: { type: boolean }
                customer: { $ref: "#/components/schemas/OptionalCustomer" }
      responses:
        "200": { $ref: "#/components/responses/Objection" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /runs/:
    get:
      operationId: listRuns
      summary: The 20 latest training runs
      description: Needs `view_run`.
      tags: [staff]
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }
    post:
      operationId: startTraining
      summary: Start a training
      description: Needs `add_run`, and takes no fields. If the same training is waiting already, that is the answer.
      tags: [staff]
      responses:
        "202": { $ref: "#/components/responses/Run" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /runs/{id}/:
    get:
      operationId: getRun
      summary: One training run
      description: Needs `view_run`.
      tags: [staff]
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer, minimum: 1 } }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

  /metrics/:
    get:
      operationId: getMetrics
      summary: The admin's overview
      description: Needs `view_salestotal`. Both days are included, and may span up to 731.
      tags: [staff]
      parameters:
        - { name: start, in: query, description: By default the period has 30 days., schema: { type: string, format: date } }
        - { name: end, in: query, description: By default today., schema: { type: string, format: date } }
      responses:
        "200":
          description: The figures of the period.
          content: { application/json: { schema: { $ref: "#/components/schemas/Metrics" } } }
        "429": { $ref: "#/components/responses/Later" }
        4XX: { $ref: "#/components/responses/Refusal" }

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A guest's token, a customer's token, or a server's key from `manage.py recommender_api_key`.

  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Stands for the `idempotency_key` of each event that has none.
      schema: { type: string, maxLength: 191 }

  responses:
    Outcome:
      description: It is stored, now or earlier, unless `untracked` says why not. Do not send it again.
      content: { application/json: { schema: { $ref: "#/components/schemas/Outcome" } } }
    Objection:
      description: The customer's choice.
      content:
        application/json:
          schema:
            type: object
            required: [objects_to_profiling]
            properties:
              objects_to_profiling: { type: boolean }
    Run:
      description: The run.
      content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } }
    Later:
      description: Over a rate (`throttled`), or the database is busy (`retry_later`). Send the same request again.
      headers:
        Retry-After: { required: true, description: Seconds., schema: { type: integer } }
      content: { application/json: { schema: { $ref: "#/components/schemas/Refusal" } } }
    Refusal:
      description: |
        400 malformed, 401 no valid token, 403 not allowed, 404 not found, 413 too large, 415 not JSON,
        422 well formed but unusable, such as an unknown product. Nothing was stored.
      content: { application/json: { schema: { $ref: "#/components/schemas/Refusal" } } }

  schemas:
    Text: { type: string, minLength: 1, maxLength: 191, pattern: "^[^\\x00]+$" }
    OptionalText: { type: [string, "null"], minLength: 1, maxLength: 191, pattern: "^[^\\x00]+$" }
    OptionalName: { type: [string, integer, "null"], minLength: 1, maxLength: 191, pattern: "^[^\\x00]+$" }
    Customer:
      description: A customer's key, such as `user:42`. Only a server may name anyone but the caller.
      $ref: "#/components/schemas/Text"
    Visitor:
      description: A guest's key. `customer` wins where both are given.
      type: string
      pattern: "^visitor:([0-9a-f]{32}|[0-9A-Za-z_-]{13}-c)$"
    OptionalCustomer: { anyOf: [{ $ref: "#/components/schemas/Customer" }, { type: "null" }] }
    OptionalVisitor: { anyOf: [{ $ref: "#/components/schemas/Visitor" }, { type: "null" }] }
    Time:
      description: By default now. Up to 7 days ago; up to 5 minutes ahead counts as now.
      type: [string, "null"]
      format: date-time

    Event:
      type: object
      examples:
        - { kind: view, product: tea-1, customer: "user:42", idempotency_key: 9f1c2a7e }
        - { kind: purchase, product: tea-1, customer: "user:42", order: 1001, quantity: 2, price: "4.50" }
      additionalProperties: false
      required: [kind]
      properties:
        kind:
          description: A `click` or `seen` needs `token`, and the others `product`. Only a server posts a `purchase` or `refund`, with `order`.
          type: string
          enum: [view, wishlist, unwishlist, cart, purchase, refund, click, seen]
        idempotency_key: { $ref: "#/components/schemas/OptionalText" }
        time: { $ref: "#/components/schemas/Time" }
        customer: { $ref: "#/components/schemas/OptionalCustomer" }
        visitor: { $ref: "#/components/schemas/OptionalVisitor" }
        product: { description: By the catalogue's `reference_field`., $ref: "#/components/schemas/OptionalName" }
        token:
          description: A recommendation's token. With a product's event it also reports the click.
          $ref: "#/components/schemas/OptionalText"
        route: { description: How a view was reached., type: [string, "null"], enum: [browsing, search, direct, null] }
        seconds: { description: A view's reading time., type: [number, "null"], minimum: 0, maximum: 1800 }
        quantity:
          description: By default 1. For a `refund` it is the total refunded so far, and by default the whole line.
          type: [number, "null"]
          minimum: 0.001
          maximum: 10000
        order: { $ref: "#/components/schemas/OptionalName" }
        line: { description: Needed where an order has one product twice., $ref: "#/components/schemas/OptionalName" }
        price:
          description: Per unit.
          type: [string, number, "null"]
          pattern: "^[0-9]{1,13}(\\.[0-9]{1,20})?$"
          minimum: 0
          maximum: 10000000000000
        currency: { description: An ISO 4217 code. A sign or an English name is converted to one., type: [string, "null"], minLength: 1, maxLength: 30, pattern: "^[^\\x00]+$" }

    Rating:
      type: object
      examples: [{ product: tea-1, customer: "user:42", rating: 4, review: Strong and smoky. }]
      additionalProperties: false
      required: [product, rating]
      properties:
        product: { type: [string, integer], minLength: 1, maxLength: 191, pattern: "^[^\\x00]+$" }
        rating: { description: On the catalogue's `rating_scale`., type: number, minimum: -1000000, maximum: 1000000 }
        review: { type: [string, "null"], maxLength: 10000, pattern: "^[^\\x00]*$" }
        time: { $ref: "#/components/schemas/Time" }
        customer: { $ref: "#/components/schemas/OptionalCustomer" }
        visitor: { $ref: "#/components/schemas/OptionalVisitor" }

    Untracked:
      description: Why nothing was recorded, or null.
      type: [string, "null"]
      enum: [anonymous, tracking_off, gpc, bot, objection, no_consent, erased, unknown_list, unknown_order, null]

    Outcome:
      type: object
      required: [stored, untracked]
      properties:
        stored: { type: boolean }
        untracked: { $ref: "#/components/schemas/Untracked" }

    List:
      type: object
      required: [placement, title, currency, recommendations, untracked]
      properties:
        placement: { type: string }
        title: { type: string }
        currency: { description: "That of the first card with a price, or else the shop's.", type: string }
        untracked: { $ref: "#/components/schemas/Untracked" }
        recommendations:
          type: array
          items:
            type: object
            required:
              [product, title, brand, price, was, currency, rating, rating_count, attributes, url, image, reason, score, token]
            properties:
              product: { type: string }
              title: { type: string }
              brand: { type: string }
              price: { description: What this shopper would pay., type: [string, "null"] }
              was: { description: "The former price, if it was higher.", type: [string, "null"] }
              currency: { type: string }
              rating: { description: "The average, on the shop's scale.", type: [number, "null"] }
              rating_count: { type: [integer, "null"] }
              attributes: { description: The product's public attributes., type: object }
              url: { type: string }
              image: { description: "An absolute address, or empty.", type: string }
              reason: { type: string }
              score: { description: "Orders this list, and means nothing beyond it.", type: number }
              token: { description: Send it back with a click. Null if untracked., type: [string, "null"] }

    Run:
      type: object
      required: [id, kind, status, progress, step, error, created, started, finished, models]
      properties:
        id: { type: integer }
        kind: { type: string, enum: [full, partial, comparison] }
        status: { type: string, enum: [waiting, running, succeeded, failed] }
        progress: { type: number, minimum: 0, maximum: 1 }
        step: { type: string }
        error: { type: string }
        created: { type: string, format: date-time }
        started: { type: [string, "null"], format: date-time }
        finished: { type: [string, "null"], format: date-time }
        models:
          type: array
          items:
            type: object
            required: [algorithm, status, message]
            properties:
              algorithm: { type: string }
              status: { type: string }
              message: { type: string }

    Figures:
      type: object
      required: [impressions, seen, clicks, carts, orders, revenue, click_rate]
      properties:
        impressions: { type: integer }
        seen: { type: integer }
        clicks: { type: integer }
        carts: { type: integer }
        orders: { type: integer }
        revenue: { description: By currency., type: object, additionalProperties: { type: string } }
        click_rate: { type: [number, "null"] }
    FiguresByName: { type: object, additionalProperties: { $ref: "#/components/schemas/Figures" } }

    Metrics:
      type: object
      required: [start, end, is_complete, total, by_day, by_placement, by_algorithm]
      properties:
        start: { type: string, format: date }
        end: { type: string, format: date }
        is_complete: { description: False while raw rows wait to be counted., type: boolean }
        total: { $ref: "#/components/schemas/Figures" }
        by_day: { $ref: "#/components/schemas/FiguresByName" }
        by_placement: { $ref: "#/components/schemas/FiguresByName" }
        by_algorithm: { $ref: "#/components/schemas/FiguresByName" }

    Refusal:
      type: object
      required: [code, detail]
      properties:
        code: { type: string }
        detail: { type: string }
        fields:
          description: A message for each field at fault, by a path such as `events.3.product`.
          type: object
          additionalProperties: { type: string }
