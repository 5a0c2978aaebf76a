openapi: 3.0.0
info: {title: Shop, version: "1"}
paths:
  /items:
    get:
      responses:
        "200": {description: The items}
